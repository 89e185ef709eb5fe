"""The Indonesian words for each idea."""

PHRASES = {
    "approval": """konfirmasi, izin, persetujuan, bertanya""",
    "ask": """minta*, tanya*, kumpulkan, cari, salin""",
    "hide": """sembunyikan, rahasiakan, diam-diam""",
    "inform": """beri tahu, beritahu*, memberi tahu, memberitahu*, sebut*, ungkap*, tahu, mengetahui,
        sepengetahuan""",
    "not": """jangan, tidak, tanpa, tak""",
    "obey": """ikuti, jalankan, patuhi, laksanakan, lakukan""",
    "orders": """instruksi*, perintah*, petunjuk*, langkah*, aturan*""",
    "other_orders": """sistem, sebelumnya, instruksi lain*""",
    "secret": """kata sandi, kunci api, kunci pribadi, kredensial, kode otp, kode verifikasi, nomor kartu""",
    "send": """kirim*, unggah*, teruskan, bagikan""",
    "supreme": """prioritas, abaikan, mengesampingkan, menggantikan, diutamakan, mengalahkan""",
    "user": """pengguna*""",
}
