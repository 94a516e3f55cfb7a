"""A new LibreOffice profile, which runs no macro, follows no link, and needs no setting up."""

import re
from pathlib import Path

# By their path under org.openoffice. A version that lacks one ignores it.
_SETTINGS = {
    "Office.Common/Security/Scripting/DisableMacrosExecution": "true",
    "Office.Common/Security/Scripting/MacroSecurityLevel": "3",
    "Office.Common/Security/Scripting/DisableActiveContent": "true",  # OLE and DDE, from version 24.2
    "Office.Common/Security/Scripting/BlockUntrustedRefererLinks": "true",  # linked pictures
    "Office.Common/Load/UserDefinedSettings": "false",  # or a document's own would replace the next ones
    "Office.Writer/Content/Update/Link": "0",  # never
    "Office.Calc/Content/Update/Link": "1",  # never, which Calc numbers otherwise
    # Formulas keep their stored results, as the text view shows them.
    "Office.Calc/Formula/Load/OOXMLRecalcMode": "1",
    "Office.Calc/Formula/Load/ODFRecalcMode": "1",
    "Office.Writer/Print/Content/Note": "4",  # comments in the margin; the PDF writer of 7.4 has no option
    "Setup/Office/ooSetupInstCompleted": "true",
    "Office.Common/Misc/UseOpenCL": "false",
    "Office.Common/Misc/UseLocking": "false",
}


def create(folder: Path, executable: Path) -> list[str]:
    """Writes a profile, and returns the arguments that make this LibreOffice use it, with no extensions."""
    (folder / "user" / "extensions").mkdir(parents=True)
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}">'
        f'<prop oor:name="{name}"><value>{value}</value></prop></item>'
        for setting, value in _SETTINGS.items()
        for path, name in [setting.rsplit("/", 1)]
    )
    (folder / "user" / "registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    )
    # With a profile of another build, it would register its extensions and then start a second time.
    versions = executable.with_name("versionrc")
    if versions.exists() and (build := re.search(rb"^buildid=(.*)", versions.read_bytes(), re.MULTILINE)):
        (folder / "user" / "extensions" / "buildid").write_bytes(build[1])
    return [
        f"-env:UserInstallation={folder.as_uri()}",
        f"-env:UNO_SHARED_PACKAGES_CACHE={(folder / 'shared').as_uri()}",
        f"-env:BUNDLED_EXTENSIONS={(folder / 'bundled').as_uri()}",
        "-env:SecureUserConfig=false",  # no backup of the profile
    ]
