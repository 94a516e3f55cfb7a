"""The cookies of one download, scoped as a browser scopes them (RFC 6265)."""

from functools import cache
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from urllib.request import Request

import httpx
from publicsuffixlist import PublicSuffixList


class Cookies:
    """A cookie jar that goes by a URL's host name, where a client's own would go by its address."""

    def __init__(self) -> None:
        policy = _BrowserPolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
        self._jar = httpx.Cookies(CookieJar(policy))

    def keep(self, url: httpx.URL, response: httpx.Response) -> None:
        """Stores the cookies that the response to `url` sets."""
        # Latin-1 both ways returns each byte as it came.
        headers = httpx.Headers(response.headers.raw, encoding="latin-1")
        named = httpx.Response(response.status_code, request=_request(url))
        named.headers = headers
        self._jar.extract_cookies(named)

    def headers(self, url: httpx.URL) -> dict[bytes, bytes]:
        """Returns the Cookie header for a request to `url`, or nothing."""
        request = Request(str(_request(url).url))
        self._jar.jar.add_cookie_header(request)
        return {name.encode(): value.encode("latin-1") for name, value in request.header_items()}


class _BrowserPolicy(DefaultCookiePolicy):
    def set_ok(self, cookie: Cookie, request: Request) -> bool:
        if cookie.secure and request.type != "https":
            return False
        domain = cookie.domain.lstrip(".")
        if cookie.domain_specified and not _can_share_cookies(domain):
            # Such a name may only be the host's own, and then the cookie is for that host alone.
            if domain != httpx.URL(request.full_url).raw_host.decode():
                return False
            cookie.domain, cookie.domain_specified = domain if "." in domain else f"{domain}.local", False
        return super().set_ok(cookie, request)


def _can_share_cookies(domain: str) -> bool:
    """Says whether a domain may have cookies: no public suffix, and not the end of an IP address."""
    return not domain.rpartition(".")[2].isdecimal() and _suffixes().is_private(domain)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def _request(url: httpx.URL) -> httpx.Request:
    """Returns a request for the jar, without any user name, which it would take for part of the host."""
    return httpx.Request("GET", url.copy_with(userinfo=b""))
