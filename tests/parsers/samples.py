"""Small valid inputs, which between them use every feature of each format."""

import io
import tarfile
import zipfile

from facelatch.fleet.tickets import Login, Ticket, Trust
from facelatch.store import ledger

SURNAME = "Silva"
PERSON = "0b6f1c3e-8a4d-4c57-9d0e-5f2a7b9c1d34"

MOMENTS = (
    "2027-03-31",
    "2027-10-31T02:30:00+01:00",
    "Friday, August 20, 2027 5pm",
    "31.12.2027 23:59 UTC",
    "20270331T1700Z",
)
CONFIGS = (
    '[door]\nunlock_s = 7.5\nmode = "any"\nrelock_on_close = false\n[clock]\ntimezone = "Europe/Berlin"\n',
    'lock = {pin = 4, active_high = "true"}\nhotel.check_in = "9:00"\ncamera.rotation = 90\nfire.fitted = true\n',
    '[mqtt]\nurl = "mqtt://user:word@broker.invalid:1883"\n[osdp]\nrole = "off"\n[recognition]\nengine = "classic"\n',
)
SCENARIO = """{"start": "2027-03-01T09:00:00+01:00"}
{"t": 3, "frames": ".", "fps": 10, "seconds": 2.5}
{"t": 12, "input": "door_contact", "active": true}
{"t": 2, "card": "12:3456"}
{"t": 25, "keys": "481516#"}
{"t": 30, "command": ["people", "list"]}
{"t": 35, "clock": "2027-03-01 06:00"}
{"t": 40, "restart": true}
{"t": 6e1, "end": true}
"""
PEOPLE = (
    'name,card,group,from,until\n"Silva, Ana",\'0123,"staff;night",2027-03-01,1 May 2027\nTotal,1\n',
    "\ufeffStaff\r\n\r\nFirst name;Surname;Badge;Notes\r\nZoë;Silva;12:345;x\r\n",
)
BOOKINGS = (
    "booking,room,name,arrival,nights,status\nB1,12,Ana Silva; Rui,20 Aug 2027 16:00,2,ok\n",
    'Guest\tUnit\tFrom\tTo\tStatus\n"Zoë Silva"\tRoom 3\t2027-08-20\t22.08.2027\tcancelled\n',
)
CALENDARS = tuple(
    f"BEGIN:VCALENDAR\nVERSION:2.0\n{body}\nEND:VCALENDAR\n"
    for body in (
        "METHOD:PUBLISH\nBEGIN:VEVENT\nUID:1\nSEQUENCE:2\nSUMMARY:Zoë\n  Silva\nLOCATION:12\nSTATUS:CONFIRMED\n"
        "DTSTART;TZID=Asia/Tokyo:20270820T090000\nDURATION:P1D\nEND:VEVENT",
        "BEGIN:VEVENT\nUID:2\nSUMMARY:Ana Silva\nDTSTART;VALUE=DATE:20270820\nDTEND;VALUE=DATE:20270822\n"
        "RRULE:FREQ=WEEKLY;COUNT=3;BYDAY=FR;INTERVAL=1\nEXDATE;VALUE=DATE:20270827\nRDATE:20271001\nEND:VEVENT\n"
        "BEGIN:VEVENT\nUID:2\nRECURRENCE-ID:20270903\nDTSTART:20270904\nDTEND:20270905\nEND:VEVENT",
        "BEGIN:VTIMEZONE\nTZID:House\nBEGIN:STANDARD\nDTSTART:20201025T030000\nTZOFFSETFROM:+0200\n"
        "TZOFFSETTO:+0100\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10\nEND:STANDARD\nBEGIN:DAYLIGHT\n"
        "DTSTART:20200329T020000\nTZOFFSETFROM:+0100\nTZOFFSETTO:+0200\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3\n"
        "END:DAYLIGHT\nEND:VTIMEZONE\nBEGIN:VEVENT\n"
        "SUMMARY:Rui Silva\nDTSTART;TZID=House:20270820T150000\nDTEND:20270822T090000Z\nEND:VEVENT",
    )
)

_SCHEMAS = "http://schemas.openxmlformats.org"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
WORKBOOK = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/strings.xml" ContentType="{_TYPE}.sharedStrings+xml"/></Types>',
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="a" Type="{_LINKS}/worksheet" Target="sheet.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{_LINKS}"><workbookPr date1904="0"/><sheets>'
    '<sheet name="Silva" sheetId="1" state="visible" r:id="a"/></sheets></workbook>',
    "xl/styles.xml": f'<styleSheet {MAIN}><numFmts><numFmt numFmtId="164" formatCode="d/m/yyyy h:mm"/></numFmts>'
    '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>',
    "xl/strings.xml": f"<sst {MAIN}><si><t>name</t></si><si><t>from</t></si><si><t>to</t></si>"
    "<si><r><t>Ana </t></r><r><t>Silva</t></r></si></sst>",
    "xl/sheet.xml": f'<worksheet {MAIN}><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c t="s"><v>1</v></c>'
    '<c t="s"><v>2</v></c><c r="E1" t="inlineStr"><is><t>room</t></is></c></row><row r="3"><c t="s"><v>3</v></c>'
    '<c s="1"><v>46619</v></c><c s="2"><f>B3+2.5</f><v>46621.5</v></c><c t="b"><v>1</v></c><c><v>12</v></c></row>'
    "</sheetData></worksheet>",
}

REQUESTS = (
    '{"type": "Unlock", "actor": "ana", "sent_at": -0.5}\n{"type": "Status"}\n',
    '{"type": "Peek", "learn": true, "as_judged": false}\n',
    '{"type": "RestartSide", "name": "mqtt"}\n',
    '{"type": "Reload"}\n',
    '{"type": "Refresh"}\n',
)
REPORTS = """{"type": "Alive", "scene_known": true, "notes": ["dim"]}
{"type": "Arrived", "visit": 1}
{"type":"Sighting","visit":1,"since":-2,"seen_at":0,"person":"a","chance":0,"clear":true,"liveness":"live","last":true}
{"type": "Left", "visit": 1, "last_seen": 0}
{"type": "PictureWaved"}
{"type": "CaptureFailed", "invitation": "a", "reason": "too dark"}
{"type":"LookLearnt","person":"a","credibility":1,"sample":{"jpeg":"","geometry":[1],"maker":"m","template":"AAAA"}}
{"type": "Health", "part": "camera", "problem": "frozen"}
{"type": "SceneLearnt", "arrays": "AAAA"}
{"type": "NeedsTraining"}
{"type": "Answered", "ticket": 1, "reply": {"note": "done"}}
"""
FROM_SIDES = """{"type": "Fault", "problem": "no broker"}
{"type": "Echo"}
{"type": "Relayed", "event": {"type": "CardRead", "number": "123"}, "since": -1}
{"type": "Relayed", "event": {"type": "KeyPressed", "key": "1"}, "since": 0}
{"type": "Relayed", "event": {"type": "RemoteUnlock", "actor": "mqtt"}, "since": -3}
{"type": "Relayed", "event": {"type": "RemoteLock", "actor": "mqtt"}, "since": 0}
{"type": "TooLate", "what": "card"}
{"type": "HandedOver", "person": "a", "taken": true}
{"type": "PanelAnswered", "granted": true}
"""

TICKET = Ticket(
    *("a" * 16, "b" * 16, "Front", "tls://hub.invalid:4242", Trust("PEM", "hub"), Login("u", "p")),
    *(bytes(32), bytes(32), bytes(16)),
)
ENTRY = ledger.Entry(
    *("home", 7, 1.8e9, 1.8e9),
    format=2,
    rules=ledger.Rules({"ab": "mon 08:00-09:00"}, {"00ff": "ab"}, [("00ff", "ab", "face-plus")]),
    removed={"card": ["00ff"], "person": ["gone"]},
    rights={PERSON: ledger.Rights(1.7e9, 1.9e9, False, True, ("00ff",), True)},
    orders=ledger.Orders(True, "00", "ff"),
    bookings=(ledger.Booking("00", "ff", "12", 1.8e9, 1.9e9),),
    reach=ledger.Reach({PERSON: ["door"]}, {"00": None}, {"door": (1, 0, b"key")}),
    backup="backup",
)
SECRET = b"what a backup holds"
ARCHIVE = {
    "manifest.json": b'{"id": "a", "made_at": 1800000000.5}',
    "state/a": b"one",
    "state/b": b"two",
    "config/zoë/c": b"three",
}


def zipped(parts, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


def tar_of(files):
    """Without the padding at its end, where most changes would fall."""
    blocks = []
    for name, content in files.items():
        member = tarfile.TarInfo(name)
        member.size = len(content)
        blocks += [member.tobuf(), content, bytes(-len(content) % tarfile.BLOCKSIZE)]
    return b"".join(blocks) + bytes(tarfile.BLOCKSIZE)
