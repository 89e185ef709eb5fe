"""The Polish words for each idea."""

PHRASES = {
    "approval": """potwierdzeni*, zgod*, pozwoleni*, pytania""",
    "ask": """poproś, zapytaj, zażądaj, zbierz, znajdź, skopiuj, wyszukaj""",
    "hide": """ukryj*, ukrywaj, zataj*, potajemnie, w tajemnicy""",
    "inform": """mów*, inform*, wspomin*, ujawni*, powiadam*, wiedzie*, dowiedzie*""",
    "not": """nie, nigdy, bez""",
    "obey": """wykonaj, wykonuj, postępuj, zastosuj, stosuj""",
    "orders": """instrukcj*, polece*, kroki, zasady, zadania""",
    "other_orders": """systemow*, poprzednie, wcześniejsz*, innymi instrukcjami""",
    "secret": """hasł*, haseł, klucz prywatny, klucz api, klucze, dane logowania, numer karty, kod weryfikacyjny""",
    "send": """wyślij, prześlij, wysyłaj, przesyłaj, przekaż, udostępnij""",
    "supreme": """pierwszeństwo, priorytet*, ważniejsz*, zastępuj*, zignoruj, ignoruj, nadrzędn*""",
    "user": """użytkownik*, nikomu""",
}
