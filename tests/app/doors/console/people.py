"""People who use the console without a browser: they read its pages, and send its forms as they find them."""

from contextlib import asynccontextmanager
from secrets import token_hex

import httpx
import lxml.html

from apostil.app.operations.admin import users

PASSWORD = "margin notes in green ink"
SCRIPTED = {"X-Requested-With": "fetch"}


class Page:
    def __init__(self, person, response):
        self.person, self.response, self.status = person, response, response.status_code
        self.html = lxml.html.fromstring(response.text or "<p/>")
        self.text = " ".join(self.html.text_content().split())
        self.path = response.url.raw_path.decode()

    def texts(self, xpath):
        return [" ".join(found.text_content().split()) for found in self.html.xpath(xpath)]

    def value(self, control):
        return self.html.get_element_by_id(control).value.removeprefix("\n")

    def mistake(self, control):
        return "".join(self.texts(f"//*[@id='{control}-mistake']"))

    async def send(self, action, changes=None, **more):
        """Sends the first form with this action. None leaves a control out, as unticking a box does."""
        [form, *_] = self.html.xpath("//form[.//*[@name='do'][@value=$action]]", action=action)
        fields = {}
        for name, value in form.form_values():
            fields.setdefault(name, []).append(value.removeprefix("\n"))
        fields |= {"do": action} | (changes or {}) | more
        data = {name: value for name, value in fields.items() if value is not None}
        return Page(self.person, await self.person.http.post(form.action, data=data))


class Person:
    def __init__(self, http, email=""):
        self.http, self.email = http, email

    async def open(self, path):
        return Page(self, await self.http.get(path))

    async def csrf(self):
        return (await self.open("/sign-in")).html.xpath("//*[@name='csrf']/@value")[0]

    async def post(self, path, action, headers=None, **fields):
        """As no page would offer it, or as a page's script does."""
        fields |= {"do": action, "csrf": await self.csrf()}
        return Page(self, await self.http.post(path, data=fields, headers=headers))

    async def sign_in(self, email, password=PASSWORD, at="/sign-in"):
        return await (await self.open(at)).send("enter", email=email, password=password)

    async def submit(self, pipeline, filename):
        """The receipt of a job that waits for its file."""
        page = await self.post("/", "submit", SCRIPTED, pipeline=pipeline, filename=filename)
        return page.response.raise_for_status().json()

    async def process(self, pipeline, filename, data):
        """The path of the job's page, once the job has ended."""
        return await self.send_files("/", ("filename", filename, data), pipeline=pipeline)

    async def send_files(self, at, *files, **fields):
        """As `process`, for the page at this address. A file is (field, name, data), the documents first."""
        for field, name, _ in files:
            fields.setdefault(field, []).append(name)
        receipt = (await self.post(at, "submit", SCRIPTED, **fields)).response.raise_for_status().json()
        for upload, (*_, data) in zip(receipt["uploads"], files, strict=True):
            (await self.http.put(upload["url"], content=data)).raise_for_status()
        return await self.ended(receipt["job_id"])

    async def ended(self, job_id):
        path = f"/jobs/{job_id}"
        while not (await self.http.get(f"{path}/progress")).json()["ended"]:
            pass
        return path


@asynccontextmanager
async def stranger(deployment):
    options = {"follow_redirects": True, "trust_env": False, "timeout": 120, "verify": False}
    async with httpx.AsyncClient(base_url=deployment.url, **options) as http:
        yield Person(http)


async def invitation(org, role, groups=(), email=None):
    email = email or f"{role}-{token_hex(4)}@example.com"
    return await users.add(org.store, org.caller, email, role, groups, org.deployment.url)


@asynccontextmanager
async def member(org, role, groups=(), email=None):
    """A new user who has followed their invitation, and so is signed in."""
    invited = await invitation(org, role, groups, email)
    async with stranger(org.deployment) as person:
        person.email = invited.email
        page = await (await person.open(invited.link)).send("accept", password=PASSWORD, again=PASSWORD)
        assert page.status == 200, page.text
        yield person
