"""What the codes of symbol fonts show. `SYMBOL_FONTS` has them by the font's name in lower case."""


def _run_of(first: int, characters: str) -> dict[int, str]:
    return dict(enumerate(characters, first))


SYMBOL_FONTS = {
    "symbol": {
        **_run_of(0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"),
        **_run_of(0x60, "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
        **_run_of(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
        **_run_of(0xF1, "⟩∫"),
    },
    "wingdings": {
        0x28: "☎",
        0x2A: "✉",
        0x6C: "●",
        0x6E: "■",
        0x9F: "•",
        0xA7: "▪",
        0xA8: "☐",
        0xD8: "➢",
        **_run_of(0x4A, "☺😐☹"),
        **_run_of(0x6F, "☐☐☐☐"),
        **_run_of(0xDF, "←→↑↓"),
        **_run_of(0xE7, "←→↑↓"),
        **_run_of(0xFB, "✗✓☒☑"),
    },
    "wingdings 2": {**_run_of(0x4F, "✗✓☒☑☒☒"), 0xA3: "☐"},
}
