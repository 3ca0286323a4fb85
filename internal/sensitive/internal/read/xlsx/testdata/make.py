"""Writes the samples in this folder with openpyxl and LibreOffice. No test runs it."""
import datetime as dt
import os
import subprocess
import tempfile

import openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904

def write(name, epoch=None):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    sheet = book.active
    sheet.title = "Visits"
    sheet.append(["Simulated visits"])
    sheet.append([])
    sheet.append(["zip", "fee", "paid", "day", "seen", "opens", "note"])
    sheet.append([501, 0.1 + 0.2, True, dt.date(2026, 3, 4), dt.datetime(2026, 3, 4, 23, 59, 59), dt.time(8, 30), "a & <b>"])
    sheet.append([])
    sheet.append(["10001", -1234.5, False, dt.date(1950, 1, 1), dt.datetime(2026, 1, 1), None, "#N/A"])
    sheet["A4"].number_format = "00000"
    sheet["B4"].number_format = '0.00 "days"'
    sheet["B6"].number_format = "#,##0.00;[Red]-#,##0.00"
    sheet["D6"].number_format = "d mmm yyyy"
    book.create_sheet("Empty")
    book.save(name)

write("openpyxl.xlsx")
write("1904.xlsx", CALENDAR_MAC_1904)
with tempfile.TemporaryDirectory(dir=".") as folder:
    subprocess.run(["soffice", "--headless", "--convert-to", "xlsx", "--outdir", folder, "openpyxl.xlsx"], check=True)
    os.replace(os.path.join(folder, "openpyxl.xlsx"), "libreoffice.xlsx")
