"""The words by which a secret, or a setting that only sounds like one, is known. Data only."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Endings of a name's last word, so that `pgpassword` and `authtoken` count. Lower case, without accents.
PASSWORD_ENDINGS = _set("""
    password passwd passphrase passcode mnemonic requirepass masterauth sshpass dbpass rootpass storepass
    bindpw rootpw keypass userpass adminpass passwort kennwort contrasena motdepasse senha wachtwoord
    losenord adgangskode passord salasana haslo hasło heslo jelszo sifre parola katasandi matkhau пароль
    密码 密碼 口令 パスワード 暗証番号 비밀번호 암호
""")
TOKEN_ENDINGS = _set("""
    token secret credential apikey accesskey secretkey privatekey privkey authkey masterkey accountkey
    signingkey encryptionkey licensekey appkey sharedkey geheimnis secreto segredo segreto jeton
    секрет токен 密钥 密鑰 秘钥 令牌 トークン シークレット 秘密鍵 apiキー 토큰 시크릿
""")
# The same words and those below, as they are written with accents.
ACCENTED = "contraseña|lösenord|hasło|jelszó|şifre|schlüssel|clé|khẩu"
# These count only as whole words.
SHORT_PASSWORDS = _set("pass pwd pw psk mdp clave")
SHORT_TOKENS = _set("creds bearer jwt")
PINS = _set("pin pincode otp totp cvv cvc")
KEYS = _set("key schlussel schluessel cle clef chave chiave llave sleutel klucz nyckel ключ")
COOKIES = _set("cookie cookies")
AUTHORIZATION = _set("authorization authorisation")
# A secret as often as not: the value decides.
DOUBTFUL = _set("oauth sig signature hmac salt pepper seed webhook sas tok csrf xsrf")
# The same, and under these a UUID is a secret too.
PROOFS = _set("auth authentication pat cred license")
FAINT = _set("session sessionid sessid jsessionid phpsessid sid")
# Too common in prose to count there. As the whole name of a field, they are faint ones.
FAINT_FIELDS = _set("access refresh sk")
# Beside a field whose name ends so, a bare `key` is the key to that service.
SERVICE_FIELDS = _set("url uri endpoint provider host service apibase")
# The private parts of a JSON Web Key, which is known by its `kty`.
WEB_KEY_FIELDS = _set("d p q dp dq qi k")
# In a map whose name ends so, any entry may be a secret.
CARRIERS = _set("env environment headers")
# Maps and lists of environment variables, which are judged as a `.env` file is.
ENVIRONMENTS = _set("env envs envvars envjson extraenv environment environmentvariables")

# Fields that hold a command line, or its arguments. A name counts if it has one of these words.
COMMAND_FIELDS = _set("command commands cmd cmdline args argv arguments exec run script")
# Short options that take a password in many programs, and those that do in some.
PASSWORD_OPTIONS = _set("-p -P -k -K -w")
RARER_PASSWORD_OPTIONS = _set("-a -W")
KEY_OPTIONS = _set("-k -K -t")
USER_OPTIONS = _set("-u -U --user --username --login")
# After one of these, a command is about to be given a password.
LOGIN_VERBS = _set("login logon signin auth authenticate unlock passwd enc encrypt decrypt")
# After a word that holds one of these, any argument may be a password.
ACCOUNT_WORDS = _set("password passwd passphrase secret adduser useradd")
# An option with such a word names something, however made-up its value looks.
NAMING_OPTIONS = _set("""
    id sha md5 hash checksum public pub pubkey address contract sheet spreadsheet doc page gist playlist
    calendar chat video filter grep match class test tests suite scheme cluster instance volume device
    subject since until output input config image container service team tenant
""")
# Words of the trade that have digits in them.
NUMBERED_TERMS = (
    r"(?:sha|md|aes|rsa|crc|base|utf|ucs|iso|rfc|ipv|tls|ssl|http|oauth|u?int|float|fp|bf|win|arm|amd|aarch|lib[xh]"
    r"|python|py|node|java|jdk|net|es|sqlite|ext|fat|cp|mp|pkcs|pbkdf|argon|chacha|poly|nistp|secp|ed|curve|yuv"
    r"|route|web|boto|qwen|llama|gpt|gemma|phi|ubuntu|debian)(?:\d|1[0-9]|2[0-4]|32|53|64|128|192|256|26[45]"
    r"|384|4[24][024]|512|521|1252|1305|2048|3339|4096|8601|25519|31\d|20\d\d(?=\D))"
    r"|x86|x64|x509|[hx]26[45]|k8s|i18n|l10n|a11y|e2e|p2p|b2b|2fa|log4j|neo4j|ec2"
)

# The fields of a cookie: those that nothing else has, those that tell beside a host, and its value.
COOKIE_ONLY_FIELDS = _set("httponly samesite hostonly")
COOKIE_FIELDS = _set("path secure expires expiry expirationdate expiresutc")
COOKIE_VALUES = _set("value encryptedvalue content")
# A page's own storage, which holds its tokens beside the cookies in a browser's saved state.
WEB_STORAGE = _set("localstorage sessionstorage")
# How the names of well-known cookies start.
COOKIE_NAMES = (
    r"__secure-|__host-|__cf|cf_clearance|_ga\b|_gid\b|phpsessid|jsessionid|csrftoken|sapisid|ct0\b|li_at\b"
)

# URL schemes of notification services, in which the host and any segment may be a token.
NOTIFIERS = _set("bark discord gotify gotifys ifttt mmost mmosts msteams ntfy ntfys pbul pover slack tgram")

# Names of several words, and the one word that each amounts to.
COMPOUNDS = {
    "mot de passe": "password", "pass phrase": "passphrase", "pass word": "password", "pass code": "passcode",
    "seed phrase": "mnemonic", "recovery phrase": "mnemonic", "secret phrase": "passphrase",
    "kata sandi": "password", "mat khau": "password", "password hash": "password", "pin code": "pin",
    "recovery code": "secret", "recovery codes": "secrets", "backup code": "secret",
    "backup codes": "secrets", "access code": "pin", "door code": "pin", "security code": "pin",
    "auth code": "pin", "secret id": "key", "api hash": "secret", "pairing code": "pin",
    "webhook url": "webhook", "hook url": "webhook",
}  # fmt: skip

# Before `key`, these make it a credential.
KEY_KINDS = _set("""
    api secret private priv access auth master account signing sign encryption encrypt decryption crypto
    license licence app application admin service client consumer shared preshared subscription hmac aes jwt
    deploy write webhook functions integration routing recovery role ssh gpg pgp tls ssl
""")
PUBLISHED_KEYS = _set("public pub publishable host")
# Before `key`, these make it a name for something.
NAMING_KEYS = _set("""
    session store cache primary foreign sort partition row idempotency dedupe dedup lookup object map group
    hot shortcut translation message thread job task scope issue channel conversation owner lock field meta
    config setting state workspace alias source entry declaration record document chunk index
""")
# Before `token`, these make it a bookmark or a piece of text.
HARMLESS_TOKENS = _set("page next continuation cursor eos bos pad unk sep cls mask stop start end design per")
# Before `pass`, these make it a round of work.
ROUNDS = _set("first second last final single multi one two render must should tests test all by")
# A name that starts so asks a question or sets a limit.
QUESTIONS = _set("""
    max min num has is use uses require requires allow enable show hide ask prompt no total redact mask scan
""")

# A last word that leaves a name's meaning as it was: `API_KEY_PROD`, `private_key_pem`.
QUALIFIERS = _set("""
    value val string str text plain plaintext raw data content pem b base hex json enc encrypted
    old new prev previous current backup prod production dev staging test live primary secondary v
""")
# The field that holds the value, and the one that holds the name, in a name/value pair.
VALUE_FIELDS = _set("""
    value val v data content default defaultvalue valuejson jsonvalue text secretstring stringdata
""")
NAME_FIELDS = _set("name key k header id variable var setting option param parameter field property label")
# A record of such a `kind` or `type` holds a secret as its value.
SECRET_KINDS = _set("secret securestring")
# So does one in which such a field is true.
SECRET_MARKS = _set("secret issecret sensitive masked")

# A last word that says the value is about something, and is not the secret itself.
DESCRIPTORS = _set("""
    file files filename path paths dir directory folder home root env var vars variable ref reference url
    urls uri endpoint host hosts hostname server domain port name names label title description comment note
    id ids uuid type types kind mode modes method methods scheme strategy provider providers source backend
    store storage helper command cmd format style policy rule rules limit limits budget count counts usage
    used size length len max min threshold ttl timeout interval expiry expires expiration lifetime age at ms
    seconds minutes hours days time date enabled disabled required scope scopes audience issuer algorithm
    alg version prefix suffix header field param pattern regex hash sha digest checksum fingerprint commit
    revision rev branch tag user users username login email account owner org organization project region
    zone location bucket model models level status state profile role arn namespace database db schema
    table channel lang language locale timezone tz theme editor shell environment stage cost price hint
    prompt rotation order error reason message effort target platform queue topic repo repository tokenizer
    transport protocol toolsets tools features flags debug log logging browser driver encoding origins voice
""")
# Those of them that may also say whose secret it is: `password_db`, `"passwords": {"user": …}`.
OWNERS = _set("db database user email account server queue bucket repo")
# A variable with such a word in its name holds an id, however random it looks.
PUBLIC_THINGS = _set("""
    public pub pubkey publishable id sha md5 hash checksum address addr contract mint tx sheet spreadsheet doc
    page gist playlist calendar chat video alphabet chars charset fmt
""")

# Values that name a choice, or the lack of a secret.
SETTING_WORDS = _set("""
    true false yes no on off none null nil undefined unset empty auto default enabled disabled required
    optional always never inherit env environment file keychain keyring vault prompt ask oauth oauth2 oidc
    basic bearer token apikey api_key api-key include omit same-origin redacted hidden masked todo tbd n/a
    string str int bool bytes number boolean any object
""")
ENV_SETTING_WORDS = _set("""
    trace debug info notice warn warning error critical fatal verbose quiet silent production prod staging
    development dev test testing local localhost low medium high minimal strict manual json text yaml utc
    utf-8 utf8 main master latest stable cpu cuda linux docker stdio sse http https
""")

# Everyday words whose letters are as surprising as random ones.
ODD_WORDS = _set("""
    workflow workflows software keywords download downloads snapshot snapshots shutdown overview wildcard
    successful successfully succeeds dashboard algorithms afterwards yourself obviously throwaway checkbox
    textfield keychain bitwarden vaultwarden keepassxc
""")

# After "the password is" or "Password:", these go on with the sentence.
SENTENCE_WORDS = _set("""
    a an the this that these those it its my your our their his her not no now still also only just never
    always in on at of for from to by with without as into via under over per and or but if when where which
    what who how is are was were be been being has have had do does must should can cannot will may might
    see use ask get set run read kept sent given shown known held lost left put made taken written chosen
    same different wrong right incorrect invalid valid weak strong strict long short too very there here
    blank missing present absent secret private public safe secure unknown available unavailable necessary
    mandatory important sensitive case-sensitive new old good bad fine ok okay ready due out up we you they
    i one each every all some value name text input self data
""")
