from apostil.app.operations.admin import credentials, keys, users
from apostil.storage.redis.connection import digest
from tests.app.doors.console.people import PASSWORD, stranger
from tests.support import samples


async def test_a_key_is_shown_once_then_assigned_and_revoked(org, manager):
    page = await (await manager.open("/keys/new")).send("save", name=" ", pipelines=["review"])
    assert page.mistake("name")
    page = await page.send("save", name="Desk")
    [secret] = page.texts("//pre")
    assert page.response.headers["cache-control"] == "no-store"
    assert "Never" in page.text
    key = (await org.store.keys.identify(secret)).key
    assert (key.scopes, key.pipelines) == ((), ("review",))
    await keys.update(org.store, org.caller, key.id, pipelines=("review", "later"))
    await (await manager.open(f"/keys/{key.id}")).send("save", scope="mcp", pipelines=["comment", "later"])
    await (await manager.open(f"/keys/{key.id}")).send("save", name="Renamed")
    key = (await org.store.keys.identify(secret)).key
    assert (key.name, key.scopes, key.pipelines) == ("Renamed", ("mcp",), ("comment", "later"))
    page = await manager.open("/keys")
    assert (secret in page.response.text, "Never" in page.text) == (False, False)
    await page.send("revoke")
    assert await org.store.keys.identify(secret) is None


async def test_a_person_is_invited_changed_and_removed(server, org, manager):
    email = f"new@{org.name}.example"
    page = await manager.open("/organisation/people/new")
    assert "has an account already" in (await page.send("save", email=manager.email)).mistake("email")
    [first] = (await page.send("save", email=email, role="reader", groups="tax, real estate")).texts("//pre")
    user = await org.store.users.by_email(email)
    assert (user.role, user.groups) == ("reader", ("real estate", "tax"))
    page = await manager.open(f"/organisation/people/{user.id}")
    await page.send("save", role="editor", group=["tax"], groups="audit")
    [second] = (await page.send("invite")).texts("//pre")
    async with stranger(server) as person:
        assert (await person.open(first)).status == 404
        assert (
            await (await person.open(second)).send("accept", password=PASSWORD, again=PASSWORD)
        ).path == "/"
    assert (await org.store.users.by_email(email)).groups == ("audit", "tax")
    await page.send("remove")
    assert [user.email for user in await users.listing(org.store, org.caller)] == [manager.email]


async def test_a_stale_form_changes_only_what_was_edited(org, manager):
    await org.set(credits=10, link_ttl=100)
    page = await manager.open("/organisation/settings")
    await manager.submit("review", "Spends.docx")
    page = await page.send("save", retention_days="-1", link_ttl="1.5")
    assert page.mistake("retention_days")
    await page.send("save", retention_days="30")
    shown = await org.show()
    assert [shown[name] for name in ("credits", "link_ttl", "retention_days")] == [9, 90, 30]
    for name, value in [
        ("link_ttl", "soon"),
        ("link_ttl", "nan"),
        ("retention_days", ""),
        ("credits", "1.5"),
    ]:
        assert (await page.send("save", {name: value})).mistake(name)


async def test_the_firewall_refuses_to_lock_its_author_out(org, manager):
    page = await manager.open("/organisation/settings")
    assert "lock you out" in (await page.send("save", allow_ips="203.0.113.0/24")).mistake("allow_ips")
    assert "not an address" in (await page.send("save", allow_ips="127.0.0.1\r\noffice")).mistake("allow_ips")
    page = await page.send("save", allow_ips="203.0.113.0/24,\r\n127.0.0.1\r\n")
    assert page.value("allow_ips") == "203.0.113.0/24\n127.0.0.1/32"
    assert "Firewall: 203.0.113.0/24, 127.0.0.1/32" in (await manager.open("/organisation/audit")).text
    assert (await page.send("save", allow_ips="")).value("allow_ips") == ""


async def test_usage_is_added_up_by_day_pipeline_and_channel(org, manager):
    assert "Nothing used" in (await manager.open("/organisation")).text
    await manager.process("review", "One.docx", samples.word())
    async with org.agent("comment") as agent:
        for _ in range(2):
            await agent.process("Two.docx", samples.word())
    page = await manager.open("/organisation?days=7")
    assert page.texts("//table[@class='figures']/tr") == [
        "comment 2 0.00",
        "review 1 0.00",
        "Assistant (MCP) 2 0.00",
        "Console 1 0.00",
        "test 2 0.00",
        f"{manager.email} 1 0.00",
    ]
    assert "comment 2 0.00" in (await manager.open("/organisation?days=1")).texts(
        "//table[@class='figures']/tr"
    )
    calls = [int(text) for text in page.texts("//td[@data-label='Calls']")]
    assert (len(calls), sum(calls)) == (7, 3)
    assert sum(float(height[:-1]) for height in page.html.xpath("//svg[@role='img']/rect/@height")) >= 75


async def test_redirect_domains_and_client_credentials(org, manager):
    page = await manager.open("/library/access")
    assert (await page.send("domains", redirect_domains="javascript:")).mistake("redirect_domains")
    await page.send("domains", redirect_domains="https://claude.ai/\r\ncursor:")
    assert list((await org.show())["redirect_domains"]) == ["claude.ai", "cursor:"]
    page = await page.send("create", label="Help desk")
    client_id, secret, *_ = page.texts("//pre")
    assert (await org.store.credentials.get(client_id)).secret_digest == digest(secret)
    await page.send("revoke")
    assert await credentials.listing(org.store, org.caller) == []
