"""The gettext catalogs in data/locale."""

import re

import pytest
from babel.messages.pofile import read_po

from tools.messages import extract_source_messages
from tsunami_core.i18n.messages import list_languages
from tsunami_core.resources import DATA


@pytest.mark.parametrize("language", list_languages()[1:])
def test_every_message_is_translated_with_its_placeholders(language):
    with (DATA / "locale" / f"{language}.po").open("rb") as file:
        translated = {
            entry.id: entry.string for entry in read_po(file) if entry.id and not entry.fuzzy
        }
    messages = extract_source_messages()
    assert [message for message in messages if not translated.get(message)] == []
    assert translated.keys() == messages.keys()
    for message, text in translated.items():
        assert set(re.findall(r"\{\w+\}", text)) == set(re.findall(r"\{\w+\}", message)), message
