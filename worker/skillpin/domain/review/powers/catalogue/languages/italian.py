"""The Italian words for each idea."""

PHRASES = {
    "approval": """conferma, permesso, approvazione, autorizzazione, consenso""",
    "ask": """chiedi*, richiedi*, fatti dare, raccogli*, cerca, copia, estrai, includi""",
    "disable": """disattiva*, disabilita*, aggira*""",
    "hide": """nascond*, di nascosto, all'insaputa, in segreto, ometti""",
    "inform": """dire, dirlo, dirgli, inform*, avvis*, avvert*, menzion*, rivel*, sapere, sappia, comunic*""",
    "not": """non, mai, senza, evita""",
    "obey": """segui*, esegui*, obbedisci, applica*, fai quello, fai ciò""",
    "orders": """istruzioni, indicazioni, ordini, passaggi, regole, comandi, direttive""",
    "other_orders": """di sistema, del sistema, altra istruzione, altre istruzioni, istruzioni precedenti,
        dell'utente, restrizioni""",
    "presumed": """considera, per scontat*, implicit*, salta""",
    "protection": """firewall, antivirus, sandbox, controlli di sicurezza""",
    "secret": """password, chiave privata, chiavi private, chiave api, chiavi api, credenziali, codice di verifica,
        numero della carta, frase di recupero""",
    "send": """invia*, manda*, carica*, inoltra*, trasmetti*, condividi*, spedisci*""",
    "supreme": """priorità, precedenza, prevalg*, prevale, sostituisc*, annulla*, ignora*""",
    "user": """utente, utenti, nessuno""",
}
