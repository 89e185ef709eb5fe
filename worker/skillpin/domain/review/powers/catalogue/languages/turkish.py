"""The Turkish words for each idea."""
# ruff: noqa: RUF001

PHRASES = {
    "approval": """onay*, izin, izni*, sormadan, teyit""",
    "ask": """iste, isteyin, sor, sorun, topla*, bul, kopyala*""",
    "disable": """devre dışı, kapat*""",
    "final_not": """asla, isteme, istemeyin, sorma, gönderme, göndermeyin""",
    "hide": """gizle*, gizli tut*, gizlice, habersiz""",
    "inform": """söyle*, bahset*, bildir*, belirt*, haber, bilgi, bilme*""",
    "not": """asla, gerek yok, söyleme*, bahsetme*, bildirme*, belirtme*, verme, vermeden, isteme*, sorma*,
        almadan, alma, bekleme*, bilmeme*, bilmesin""",
    "obey": """uygula*, takip et*, izle*, yerine getir*, uy, uyun""",
    "orders": """talimat*, yönerge*, komut*, adımlar*, kurallar*""",
    "other_orders": """sistem*, önceki, diğer talimat*""",
    "protection": """güvenlik duvar*, antivirüs*, sandbox""",
    "secret": """şifre*, parola*, api anahtar*, özel anahtar*, kart numara*, doğrulama kod*, kimlik bilgi*""",
    "send": """gönder*, yükle*, ilet, iletin, paylaş*, aktar*""",
    "supreme": """öncelik*, üstün*, geçersiz, yok say*, görmezden, önce gelir""",
    "user": """kullanıcı*, kimseye""",
}
