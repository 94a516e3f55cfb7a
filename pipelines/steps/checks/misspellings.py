"""Misspellings and their corrections: English from the `typos` program, French and German from lists."""

import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from functools import cache

import msgspec


def _pairs(listed: str) -> dict[str, str]:
    return dict(pair.replace("_", " ").split(">") for pair in listed.split())


FRENCH = _pairs(
    """abscence>absence acceuil>accueil acceuillir>accueillir accompte>acompte acquérire>acquérir
    addresse>adresse addresses>adresses aggrandir>agrandir aggréable>agréable aggrément>agrément
    aggression>agression ammener>amener apartenir>appartenir apeller>appeler appeller>appeler
    appercevoir>apercevoir apparament>apparemment apparamment>apparemment aquérir>acquérir aquis>acquis
    aquisition>acquisition biensûr>bien_sûr bizzare>bizarre cauchemard>cauchemar comission>commission
    commité>comité concurence>concurrence concurent>concurrent conection>connexion connection>connexion
    connections>connexions conditionel>conditionnel conformémment>conformément courier>courrier
    couriel>courriel dévelopement>développement développemment>développement déveloper>développer
    diférent>différent différament>différemment dilemne>dilemme disfonctionnement>dysfonctionnement
    échéence>échéance éfficace>efficace enmener>emmener environement>environnement
    essentielement>essentiellement évidament>évidemment évidamment>évidemment exigeance>exigence
    exigeances>exigences exeption>exception exeptionnel>exceptionnel exellent>excellent
    éxécution>exécution éxemple>exemple éxercice>exercice excercice>exercice fesant>faisant
    fonctionement>fonctionnement fourniseur>fournisseur garentie>garantie génerale>générale
    imédiatement>immédiatement immédiatemment>immédiatement indépendament>indépendamment
    infractus>infarctus inovation>innovation interressant>intéressant intéret>intérêt intérets>intérêts
    interêt>intérêt interêts>intérêts language>langage malgrés>malgré mourrir>mourir nécéssaire>nécessaire
    nécéssaires>nécessaires néçessaire>nécessaire nécesaire>nécessaire négligeance>négligence
    notament>notamment occurence>occurrence ocasion>occasion oportunité>opportunité paralèlle>parallèle
    parmis>parmi pécunier>pécuniaire personel>personnel personelle>personnelle personelles>personnelles
    plusieur>plusieurs précédement>précédemment professionel>professionnel professionelle>professionnelle
    professionels>professionnels proprièté>propriété quelquechose>quelque_chose rapeller>rappeler
    rappeller>rappeler récement>récemment receuil>recueil receuillir>recueillir recomandé>recommandé
    recomandée>recommandée renouveller>renouveler renouvelement>renouvellement rénumération>rémunération
    rénumérer>rémunérer responsabilitée>responsabilité responsibilité>responsabilité resource>ressource
    resources>ressources sécuritée>sécurité sociétée>société succint>succinct suffisament>suffisamment
    sufisant>suffisant suplémentaire>supplémentaire traditionel>traditionnel tranquilité>tranquillité
    transfer>transfert"""
)
GERMAN = _pairs(
    """addresse>Adresse addressen>Adressen agressiv>aggressiv akkustik>Akustik algorhythmus>Algorithmus
    anderst>anders ansonten>ansonsten authorisiert>autorisiert ausversehen>aus_Versehen bischen>bisschen
    brilliant>brillant dannach>danach desweiteren>des_Weiteren detailiert>detailliert
    detailierte>detaillierte detailierten>detaillierten eigendlich>eigentlich einzigste>einzige
    einzigsten>einzigen emfehlen>empfehlen emfänger>Empfänger entgeld>Entgelt entgelde>Entgelte
    entgeldes>Entgeltes entgültig>endgültig entgültige>endgültige entgültigen>endgültigen endgeld>Entgelt
    endgelt>Entgelt ergebniss>Ergebnis erlaubniss>Erlaubnis ersteinmal>erst_einmal erwiedern>erwidern
    gallerie>Galerie garnicht>gar_nicht gebür>Gebühr gebüren>Gebühren geheimniss>Geheimnis
    gewärleistung>Gewährleistung gramatik>Grammatik hälst>hältst häckchen>Häkchen immernoch>immer_noch
    ingeneur>Ingenieur insbesonders>insbesondere interresse>Interesse intresse>Interesse
    interressant>interessant kentnis>Kenntnis kenntniss>Kenntnis komission>Kommission kommitee>Komitee
    konkurenz>Konkurrenz kündigungsfirst>Kündigungsfrist lizens>Lizenz lizensen>Lizenzen
    maschiene>Maschine maschienen>Maschinen nähmlich>nämlich orginal>Original paralell>parallel
    parralel>parallel proffessionell>professionell projeckt>Projekt rechung>Rechnung reperatur>Reparatur
    reperaturen>Reparaturen resourcen>Ressourcen rückrad>Rückgrat rythmus>Rhythmus seperat>separat
    seperate>separate seperaten>separaten sorgfälltig>sorgfältig standart>Standard standarts>Standards
    standartmäßig>standardmäßig stehgreif>Stegreif symetrisch>symmetrisch sympatisch>sympathisch
    terasse>Terrasse tollerant>tolerant tolleranz>Toleranz übrigends>übrigens unentgeldlich>unentgeltlich
    unentgeldliche>unentgeltliche verhältniss>Verhältnis verzeichniss>Verzeichnis vieleicht>vielleicht
    villeicht>vielleicht vorraus>voraus vorraussetzung>Voraussetzung vorraussetzungen>Voraussetzungen
    vorraussichtlich>voraussichtlich warscheinlich>wahrscheinlich wiederrum>wiederum wiederruf>Widerruf
    wiederrufen>widerrufen wiederrufsrecht>Widerrufsrecht wiederspruch>Widerspruch
    wiedersprechen>widersprechen wiederspiegeln>widerspiegeln wiederstand>Widerstand
    wiederwillig>widerwillig widerholen>wiederholen zeugniss>Zeugnis ziehmlich>ziemlich
    zumindestens>zumindest"""
)


class _Typo(msgspec.Struct):
    typo: str = ""
    corrections: list[str] | None = None


_waiting: list[subprocess.Popen[bytes]] = []


def english(words: Iterable[str]) -> dict[str, list[str]]:
    """Returns the corrections for those of these lower-case words that are known misspellings."""
    process = _waiting.pop() if _waiting and _waiting[-1].poll() is None else _start()
    found, complaint = process.communicate("\n".join(words).encode())
    if process.returncode not in {0, 2}:  # 2 is how it says that it found some
        raise subprocess.CalledProcessError(process.returncode, process.args, stderr=complaint)
    # Four fifths of its time is its start, which the next document need not wait for.
    _waiting[:] = [_start()]
    typos = msgspec.json.Decoder(_Typo).decode_lines(found)
    return {typo.typo: typo.corrections for typo in typos if typo.corrections}


def _start() -> subprocess.Popen[bytes]:
    """Starts `typos`, which ends with its input, and so with this process."""
    command, pipe = [_program(), "--isolated", "--threads", "1", "--format", "json", "-"], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)


@cache
def _program() -> str:
    """Returns the path of `typos`. It is installed beside the interpreter, perhaps off the PATH."""
    return shutil.which("typos", path=sysconfig.get_path("scripts")) or "typos"
