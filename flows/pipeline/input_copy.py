"""A run keeps a copy of its input, and goes on from that copy whatever has become of the original."""

import tempfile
from pathlib import Path

from flows.pipeline.inputs import file_stamp, read_table
from flows.pipeline.ledger import Ledger
from flows.stores import tags
from ssl_core.errors import InputError
from ssl_core.io.copies import load_table, save_table
from ssl_core.io.sources import open_data
from ssl_core.io.table import Table

AS_READ = "table.zip"  # what several files or a query gave


def read_and_copy(ledger: Ledger) -> Table:
    settings = ledger.settings
    stamp, table = file_stamp(settings), read_table(settings)
    if settings.is_one_file:
        ledger.upload(settings.files[0], tags.INPUT)
    else:
        for number, file in enumerate(settings.files, 1):  # two may share a name
            ledger.upload(file, f"{tags.INPUT}/{number}")
        with tempfile.TemporaryDirectory() as scratch:
            save_table(table, Path(scratch, AS_READ))
            ledger.upload(Path(scratch, AS_READ), tags.INPUT)
    if file_stamp(settings) != stamp:
        raise RuntimeError(f"{table.name} changed while it was being read.")
    ledger.tag({tags.FINGERPRINT: table.fingerprint, tags.FORMAT: str(tags.FORMAT_VERSION)})
    return table


def read_copy(ledger: Ledger) -> Table:
    settings = ledger.settings
    with ledger.downloaded(f"{tags.INPUT}/{settings.files[0].name if settings.is_one_file else AS_READ}") as copy:
        table = open_data(copy, settings.read_options) if settings.is_one_file else load_table(copy)
    is_same = table.fingerprint == ledger.tags[tags.FINGERPRINT]
    if int(ledger.tags[tags.FORMAT]) < tags.FORMAT_VERSION:
        if not is_same:  # today's reader sees more in the file, so the iterations were of another table
            ledger.tag({tags.ITERATION: "-1"})
        ledger.tag({tags.FINGERPRINT: table.fingerprint, tags.FORMAT: str(tags.FORMAT_VERSION)})
    elif not is_same:
        raise InputError(f"The copy of {table.name} in run {ledger.id} is not what it began with. Start a new run.")
    return table
