"""`/metrics`, on a real server."""

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.deployment import Deployment, eventually, kill
from tests.support.samples import word
from tests.support.stand_ins.redis_server import redis_server

DOCUMENT = word()


def test_metrics_are_absent_by_default(server):
    assert httpx.get(f"{server.url}/metrics", headers={"Authorization": "Bearer any"}).status_code == 404


async def test_metrics_need_their_token_and_follow_jobs_workers_and_redis():
    def scrape():
        response = httpx.get(
            f"{deployment.url}/metrics", headers={"Authorization": "Bearer token"}, timeout=30
        )
        families = text_string_to_metric_families(response.raise_for_status().text)
        return {
            " ".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples
        }

    with redis_server() as (url, redis), Deployment(redis_url=url, metrics_token="token") as deployment:
        deployment.serve("--workers", "0")
        async with deployment.organisation("default") as org, org.agent() as agent:
            for headers in ({}, {"Authorization": f"Bearer {(await org.key())['key']}"}):
                assert httpx.get(f"{deployment.url}/metrics", headers=headers).status_code == 401
            jobs = [await agent.submit("a.docx", data) for data in (DOCUMENT, DOCUMENT[:-99])]
            assert scrape().items() >= {"apostil_queue_length": 2, "apostil_workers": 0}.items()
            assert deployment.run("alive").returncode == 1
            worker = deployment.start("worker", "--workers", "1")
            for job_id in jobs:
                await agent.ended(job_id)
        assert deployment.cli("alive") == {"workers": 1}
        expected = {
            "apostil_jobs default succeeded": 1,
            "apostil_calls_total default comment": 2,
            "apostil_failures_total default comment": 1,
            "apostil_queue_length": 0,
            "apostil_parsers": 1,
        }
        assert scrape().items() >= expected.items()
        worker.terminate()
        eventually(lambda: scrape()["apostil_workers"] == 0)
        kill(redis)
        assert scrape()["apostil_redis_up"] == 0
