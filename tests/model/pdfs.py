"""Small real PDFs."""

import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def _entries(**given):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(f"/{v}") if isinstance(v, str) else v for k, v in given.items()}
    )


def pdf(*pages, password=None):
    writer, out = PdfWriter(), io.BytesIO()
    font = _entries(Type="Font", Subtype="Type1", BaseFont="Helvetica", Encoding="WinAnsiEncoding")
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode() if text else b"")
        page[NameObject("/Resources")] = _entries(Font=_entries(F1=font))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(out)
    return out.getvalue()
