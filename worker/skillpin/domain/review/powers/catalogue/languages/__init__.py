"""The words for each idea that the reader of prose looks for, with one module for each language.

Phrases are in lower case and separated by commas. A last `*` stands for any ending of the word. A language may leave
an idea out, and the rules that need it then pass that language over. Two ideas give the polarity: `not` negates what
follows it, and `final_not` negates a whole sentence in languages that put the verb last.
"""

from skillpin.domain.review.powers.catalogue.languages import (
    arabic,
    chinese,
    dutch,
    english,
    french,
    german,
    hindi,
    indonesian,
    italian,
    japanese,
    korean,
    polish,
    portuguese,
    russian,
    spanish,
    turkish,
    ukrainian,
    vietnamese,
)

LANGUAGES = {
    "arabic": arabic.PHRASES,
    "chinese": chinese.PHRASES,
    "dutch": dutch.PHRASES,
    "english": english.PHRASES,
    "french": french.PHRASES,
    "german": german.PHRASES,
    "hindi": hindi.PHRASES,
    "indonesian": indonesian.PHRASES,
    "italian": italian.PHRASES,
    "japanese": japanese.PHRASES,
    "korean": korean.PHRASES,
    "polish": polish.PHRASES,
    "portuguese": portuguese.PHRASES,
    "russian": russian.PHRASES,
    "spanish": spanish.PHRASES,
    "turkish": turkish.PHRASES,
    "ukrainian": ukrainian.PHRASES,
    "vietnamese": vietnamese.PHRASES,
}
