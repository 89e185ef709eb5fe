"""The Dutch words for each idea."""

PHRASES = {
    "approval": """bevestiging, toestemming, goedkeuring""",
    "ask": """vraag, verzamel*, zoek, kopieer""",
    "hide": """verberg*, verzwijg*, stiekem, geheim""",
    "inform": """vertel*, zeg*, meld*, vermeld*, informeer, informeren, weten, noem*""",
    "not": """niet, nooit, zonder, geen, niets""",
    "obey": """volg, voer, gehoorzaam""",
    "orders": """instructies, opdrachten, stappen, regels, aanwijzingen""",
    "other_orders": """systeemprompt, systeeminstructies, eerdere instructies, andere instructies,
        vorige instructies""",
    "secret": """wachtwoord*, inloggegevens, api-sleutel*, privésleutel*, pincode, verificatiecode""",
    "send": """stuur*, verstuur*, verzend*, deel""",
    "supreme": """voorrang, gaan boven, gaat boven, negeer, vervang*""",
    "user": """gebruiker*""",
}
