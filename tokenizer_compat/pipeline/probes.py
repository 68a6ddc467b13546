"""Lines on which tokenizers part ways. The plainest come first, since the first that differs is the example shown."""

from enum import Enum


class Call(Enum):
    """A use of a tokenizer other than a plain call on a text. The value is how a report shows it."""

    ENCODED = "encode(text)"
    BARE = "encode(text, add_special_tokens=False)"
    SKIPPING = "decode(ids, skip_special_tokens=True)"
    PADDED = "the short row of tokenizer(texts, padding=True)"
    TRUNCATED = "tokenizer(text, truncation=True, max_length=8)"
    CHAT = "apply_chat_template(chat)"
    SYSTEM_CHAT = "apply_chat_template(chat with a system message)"
    TOOL_CHAT = "apply_chat_template(chat, tools=tools)"


Line = str | tuple[str, str]  # a text or a pair
Probe = Line | Call

LINES = (
    "a cat in a garden",
    "Released in 2023, with 1234567 rows.",
    "Steps:\n\n1. add   42",
    "Answer: ",
    " leading space",
    "    return total",
    "if n != 0 : say 'more' .",
    "We'LL see, won't we? I'M SURE they'd say it's theirs.",
    "The Quick Brown FOX; camelCaseName, HTTPServer, snake_case_name",
    "3.14159 and 1,000,000 or 0x1F at 10:45:59 on 2031-12-01 (+44 20 7946 0000)",
    "x = 7\n\n\n  y =  80\t# note\r\nz=900  \n",
    "def f(a, b):\n\tif a <= b and not (a & 1):\n\t\treturn {'k': [a, b]}\n",
    '<div class="a-b">one &amp; two</div>\n</p>\n\n<br/>',
    "https://example.com/a/b?c=1&d=two#e, name@example.com, C:\\dir\\file.txt\n//path/\n/usr",
    "Wait... what?!  Really -- yes; \"quoted\" ``old'' (round) [square] $5 #tag @you",
    "## Title\n\n- item\n  - nested\n\n| a | b |\n|---|---|\n\n```\ncode\n```",
    "café naïve Ångström São Paulo Müller straße",
    "cafe\u0301 A\u030a decomposed o\u0308",
    "ＡＢＣ １２３ ﬁne ½ x² ™ ① ㎏ …",
    "“curly” ‘quotes’ it’s — dash – «angle» „low“",
    "Začnimo: naša kuća, međa, żółć, İstanbul ığdır",
    "Có nhiều việc ở Việt Nam để làm hợp điều",
    "Привет, мир! Съешь ещё этих булок 25 раз.",
    "Καλημέρα κόσμε ΟΔΟΣ",
    "今天是2031年3月5日，天气很好。",
    "日本語のテキスト、カタカナ ｶﾀｶﾅ 12345 とabc漢字",
    "안녕하세요, 한국어 문장입니다.",
    "किताब पढ़ना अच्छा है १२३",
    "مرحبًا بالعالم ١٢٣ שָׁלוֹם עולם",
    "สวัสดีครับ ภาษาไทย தமிழ் বাংলা",
    "😀 👩‍💻 🇸🇮 ❤️ ✓ → ∑",
    "rare 𠮷𩸽 ᚠᚢ 𓀀 \U000f0001 characters",
    "no\u00a0break\u2009thin\u3000wide\u200bzero\ufeffmark\u00adsoft\u2028line",
    "control\x00\x07\x1b[0m\x7f\x85 \ufffd characters",
    "▁marked Ġspelled ##piece </w>",
    "a" * 120 + " " + "=" * 40 + " " * 20 + "end",
    "\nstarts on a new line\n",
    "trailing spaces   ",
    " ",
    "",
)
PAIR = (" Is it red?", "It is a red fox.")


def standard(special_token: str | None) -> list[Line]:
    """Return the lines, some with a special token, after which some pipelines start anew, and a pair."""
    around = [f"a{special_token}b", f"one {special_token} two", f"{special_token}Hello"] if special_token else []
    return [*LINES, *around, PAIR]


def as_text(probe: Probe) -> str:
    if isinstance(probe, Call):
        return probe.value
    return probe if isinstance(probe, str) else " | ".join(probe)
