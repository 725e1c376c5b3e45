"""What the words in a name say about its value. Every name that the noise rules know is here.

An entry is a whole word (its plural too), `a_phrase`, a `prefix*`, or a `*part*` of a word, for
compounds and for languages without spaces. Entries are lower case, and Latin ones have no accents.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[a-z]+|[0-9]+|[^\W\d_a-z]+")
_LATIN_ACCENT = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any style, without accents: `lastRunAt` is `LAST_RUN_AT`."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", name)))
    return tuple(_WORD.findall(_CASE_CHANGE.sub(" ", name).casefold()))


@dataclass(frozen=True, eq=False)
class Terms:
    """Words that mean the same to a rule, and the reason why they do."""

    reason: str
    entries: str

    def is_in(self, name: str) -> bool:
        return _found(self, name, "{}")

    def ends(self, name: str) -> bool:
        """Whether the name's last word, which in English says what a thing is, is one of these."""
        return _found(self, name, "{}$")

    def is_all_of(self, name: str) -> bool:
        return _found(self, name, "^{}$")

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where entries stand in `text`, which is `words` joined by spaces. The longest entry wins."""
        return _spans(self, text)


@lru_cache(maxsize=4096)
def _spans(terms: Terms, text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _any_entry(terms).finditer(text)]


@cache
def _any_entry(terms: Terms) -> re.Pattern[str]:
    """For running text, in which most entries are tried sooner or later. A `*part*` spans only itself."""
    entries = sorted(terms.entries.split(), key=len, reverse=True)
    parts = [entry.strip("*") for entry in entries if entry.startswith("*")]
    whole = [entry.replace("*", r"\w*") for entry in entries if not entry.startswith("*")]
    # "Is" and "as" are no plurals.
    choices = [rf"\b(?:{'|'.join(whole)})(?:(?<=\w{{3}})s)?\b"] if whole else []
    return re.compile("|".join(choices + parts).replace("_", " ?"))


@lru_cache(maxsize=65536)
def _found(terms: Terms, name: str, frame: str) -> bool:
    """Compiling every entry would take longer than a run's rules do, so only those in sight are."""
    text = " ".join(words(name))
    letters = text.replace(" ", "")
    return any(_pattern(entry, frame).search(text) for stem, entry in _stems(terms) if stem in letters)


@cache
def _stems(terms: Terms) -> list[tuple[str, str]]:
    return [(entry.strip("*").replace("_", ""), entry) for entry in terms.entries.split()]


@cache
def _pattern(entry: str, frame: str) -> re.Pattern[str]:
    text = entry.strip("*").replace("_", " ?")
    before = r"\w*" if entry.startswith("*") else ""
    after = r"\w*" if before or entry.endswith("*") else "s?"
    return re.compile(frame.format(rf"\b{before}{text}{after}\b"))


# Times that are observed.

LAST = Terms(
    "The latest of something that recurs, so it moves by itself.",
    """last* latest prev previous recent letzt* zuletzt* dernier* ultim* laatst* senast* sist
    ostatni* последн* *最后* *最後* *最終* *最近* *上次* *前回* *마지막* *최근*""",
)
EDITED = Terms(
    "Written on every save, a person's too: a clock, but no sign that the values beside it are measured.",
    """updated modified saved touched written edited changed mtime lastmod update_time update_ts
    aktualisiert* geandert* mis_a_jour mise_a_jour modifie* actualiza* modifica* atualiza*
    aggiorna* bijgewerkt uppdaterad обновл* *更新* *修改* *수정*""",
)
OBSERVED = Terms(
    "Something that a program notes each time it happens.",
    """seen checked synced synchronized polled pinged fetched refreshed scanned accessed used
    generated regenerated reported observed measured sampled collected cached indexed loaded
    probed renewed ran exported rendered built as_of heartbeat heart_beat keepalive alive ts
    timestamp now atime stand gesehen gepruft* generiert* zeitstempel genere
    horodatage generado visto *心跳* *生成* *时间戳*""",
)
OCCURRED = Terms(
    "Moves when work is done again. Set for the first time, it is a change of state.",
    """started booted launched finished completed ended acquired connected received processed obtained
    issued verified validated""",
)
CREATED = Terms(
    "Fixed for the life of a record, so alone it moves only when the record is replaced.",
    "created creation ctime inserted added erstellt* cree creado *创建* *作成*",
)
TIME_SUFFIX = Terms(
    "Says that a value is a time, and nothing of which kind.",
    "at on time date datetime timestamp ts epoch unix utc iso local ms millis msec us ns s sec second am le",
)
TIME_WORD = Terms("Says that a number is a time.", "at time date datetime timestamp ts epoch unix utc")
TODAY = Terms("Holds the present.", "today current_date current_day current_time")
MONOTONIC = Terms("A clock that counts from boot.", "monotonic mono perf_counter hrtime")
FRACTION = Terms(
    "The part of a time that is less than a second.", "nano nanosecond nanos_since_epoch tv_nsec nsec"
)

# Times that someone chose.

DEADLINE = Terms(
    "A time that decides what may happen, even when it lies in the past.",
    """expir* exp deadline* due due_date due_at till *until* valid valid_to valid_from validity
    not_before not_after nbf before after cut_off ttl eta ends last_day trial* grace embargo*
    snooz* sunset eol thru effective* renews renewal postpon* defer* delay* cooldown back_off
    timeout anchor* good_through complete_by finish_by done_by respond_by reply_by deliver_by
    submit_by review_by pay_by use_by older newer earliest than at_the_latest hold wait ignore
    suppress* keep retain* lockout horizon allowed valide validite valable valido valida validez
    validade *ablauf* *lauft_ab* *frist* *fallig* *faellig* *gultig* *gueltig* termin termine
    *termindatum* liefertermin abgabe* *stichtag* *verfall* bis ende *enddatum* *erinner*
    echeance* *limite* jusqu* avant apres fin delai butoir rappel* venc* caduc* plazo hasta
    antes prazo ate scad* entro fino verloop* verval* geldig* tot utgar* giltig* wygas* wazn*
    bitis son_tarih срок* истек* истеч* дедлайн* до действ* *期限* *截止* *到期* *过期* *過期* *有效* *有効*
    *失效* *失効* *締切* *締め切* *〆切* *期日* *納期* *まで*
    *之前* *提醒* *结束* *終了* *만료* *마감* *기한* *까지*""",
)
PREPOSITION = Terms("Ends the name of a bound in time: `hold_to`, `ship_by`.", "to by through for")
NEXT = Terms(
    "A time to come. Only a schedule can prove it mechanical.",
    """next* upcoming nachst* naechst* prochain* proxim* siguiente prossim* volgende nasta
    следующ* *下次* *下一* *次回* *다음*""",
)
PLANNED = Terms(
    "A time that was picked for something to happen.",
    """schedul* planned plan run_at fire* trigger* execute_at exec_at send_at send_on publish*
    deliver_at launch_at go_live remind* resume wake* retry_at renew_at refresh_at check_at
    start starting begin* end stop from since window maintenance freeze blackout alarm
    appointment meeting event_time event_date once one_shot target* release* pinned pin
    activate* open_at opens closes delete_at purge_at rotate_at shutdown_at restart_at reboot_at
    deploy_at notify_at min max minimum maximum
    geplant* *beginn* *startdatum* ab prevu* planifi* debut rendez_vous
    programad* inicio desde cita *予定* *予約* *计划* *预约* *定时* *開始* *开始* *예약*""",
)
RECURRING = Terms("Switched off, it makes a job run once.", "recurring recur repeat")
ONE_SHOT = Terms("The kind of a job that runs once.", "at once one_shot one_time one_off single date")
DECISION = Terms(
    "Records a decision or a change of state, so each new value is an event.",
    """disabl* enabled paus* suspend* revo* approv* granted grants grant_date
    denied reject* delet* removed archiv*
    cancel* block* bann* locked muted silenc* accepted consent* acknowledg* acked authoriz*
    authoris* trusted confirmed signed dismiss* resolved closed stopped kill* wipe* halted aborted
    terminated deactivat* activated quarantin* frozen unlock* rotated rotation password reset
    installed upgraded migrated deployed paired promoted elevat* escalat* overrid* first* birth*
    born deaktivier* *gesperrt* pausiert* widerruf* genehmig* freigegeben geloscht* desactiv*
    approuv* supprim* deshabilit* aprob* aprov* elimina* bloque* отключ* отозв* удал* одобр*
    *禁用* *停用* *暂停* *撤销* *批准* *删除* *無効* *停止* *承認* *削除* *取消* *비활성* *승인*""",
)

# Numbers that someone chose, or that name something.

IDENTIFIER = Terms(
    "Names something. It may look like an epoch or rise like a tally.",
    """id uid gid uuid guid chatid userid identifier number no nr serial seed nonce salt pin
    code phone tel port hash checksum sku iban ref reference *nummer* kennung numero identifi*
    номер* *编号* *番号* *번호*""",
)
PARTY = Terms(
    "A number under such a name is its id.",
    "owner user admin chat channel account group guild customer tenant org project order invoice ticket",
)
AMOUNT = Terms(
    "A quantity. It may look like an epoch.",
    """amount balance price total sum size byte cent sat satoshi wei credit point score count
    token cost fee salary revenue offset *betrag* guthaben montant solde importe saldo monto
    сумма *金额* *金額* *余额*""",
)
VERSION = Terms(
    "Selects behaviour, even when it is a date or rises by one.",
    "*version* ver rev revision schema generation build release model migration compatibility *版本* версия",
)
LIMIT = Terms(
    "A bound or a setting, whatever it bounds.",
    """max* minimum *limit* cap ceiling floor budget* quota* threshold allowance allowed allow
    timeout interval every period frequency delay ttl target desired default reserve* requested
    required expected keep retain* retention warn* alert* tolerance capacity weight priority
    level sla slo goal price pricing *grenze* hochst* plafond seuil presupuesto лимит* *上限* *限制*
    *最大* *预算* *予算*""",
)
BOUND = Terms(
    "Turns a tally into a setting: so many per hour, so many at once, stop at so many.",
    """per after before until between to on at min remaining left factor multiplier rate window batch
    step_size compact* concurren* parallel* simultaneous context""",
)
SETTINGS = Terms(
    "Holds what someone set, so a doubtful name in it is a setting.",
    "config* conf cfg setting option pref* param* policy policies resource spec arg env profile retry",
)

# Numbers that a program keeps.

TALLY = Terms(
    "Only ever counted, never set.",
    "tick beat heartbeats pings polls seq seq_no sequence sequence_number",
)
UPTIME = Terms("Grows while a process lives.", "up_time *betriebszeit* *运行时间* *稼働時間*")
STARTS = Terms(
    "Counts starts, so it outlives a restart.",
    "startups starts launches boots restarts startup_count start_count launch_count boot_count",
)
COUNT = Terms(
    "Says that something is counted, but not whether it is done or wanted.",
    "count counter total times cnt cumulative lifetime *anzahl* *zahler* nombre *次数* *回数*",
)
EVENT = Terms(
    "Can be counted as it happens. Without a word like `count`, it can also be a number to aim for.",
    """runs restarts checks syncs cycle loop iteration requests calls invocations executions messages
    events turn sessions hits uses usage visits views accesses successes completions steps wakeups
    reconnects queries counter completed succeeded processed handled served sent received shown seen done
    fired triggered fetched crawled indexed scanned synced bytes_read written""",
)
ACT = Terms(
    "Counted only with a word like `count`. Alone it is a switch, an interval or a time: `auto_run`.",
    """run restart request call invocation execution message event session hit use visit view access
    success completion step wakeup reconnect query heartbeat ping poll check sync""",
)
TWO_FACED = Terms(
    "A tally in a status record, but in a config a number of repeats or a place in an order.",
    "iteration loop turn step run_times restarts seq sequence",
)
WORK = Terms("Says whose events are counted or timed.", "job task cron tool api llm process system host")
BACK_OFF = Terms("The wait before a failing job is tried again.", "back_off")
PERIODIC = Terms("Recurs by itself.", "heartbeat ping poll check sync")
UNIT = Terms(
    "Says what a number is measured in.", "s sec second ms min minute hour usd eur cent credit byte day"
)
SPENT = Terms(
    "Says that something was used up, even inside a budget.",
    "used spent consumed processed handled served so_far",
)
UNSPENT = Terms("What is yet to be used rises only when someone adds to it.", "free available bonus extra")
USAGE = Terms("What work consumes.", "token cost spend usd usage")
METERED = Terms(
    "Usage that only a meter reports.",
    "input_token prompt_token completion_token tokens_in tokens_out cache_read cached_token",
)
SAMPLING = Terms("Beside it, a number of tokens is one to ask for.", "temperature top_p top_k")
DIRECTION = Terms(
    "The parts of a usage total.", "input output prompt completion reasoning cache cached total"
)
STATISTICS = Terms("Holds totals of work done.", "stat statistic usage metric counter totals telemetry")
FAILURE = Terms(
    "Shows something failing.",
    """error* err fail* crash* exception fault panic timeouts timed_out miss misses missed
    skipped dropped rejected denied denial violation unhealthy oom outage incident breach* stall*
    *fehler* erreur echec fallo ошиб*
    *错误* *失败* *失敗* *エラー*""",
)
FAILURE_COUNT = Terms(
    "With a word of failure, makes a count and not a code.",
    """consecutive streak in_a_row errors failures fails failed crashes exceptions timeouts
    misses missed skipped""",
)
RETRY = Terms("Counts failures while a job is failing. Otherwise it is a setting.", "retry retries attempt")
OUTCOME = Terms("Holds how a run ended.", "status state result outcome health")
GAUGE = Terms(
    "Only ever measured, never set.",
    """rss vms vsz loadavg load_avg load_average latency latencies elapsed took lag rtt ping_ms
    response_time heap_used heap_total cpu_percent cpu_pct cpu_usage cpu_time cpu_load cpu_temp*
    gpu_temp* gpu_util* utilization mem_used mem_usage mem_free mem_percent mem_pct memory_used
    memory_usage memory_free memory_percent used_memory free_memory free_mem disk_free disk_used
    disk_usage free_disk free_space free_byte open_fd open_file num_fd active_connection
    open_connection goroutine heap_alloc* heap_in_use heap_object
    throughput last_duration last_run_duration execution_time processing_time *auslastung*""",
)
STATISTIC = Terms("Before a short unit of time, makes a measurement.", "last avg average mean median p")
SHORT_UNIT = Terms("What the time that work took is given in.", "ms millis s sec second")
MEASURABLE = Terms(
    "Measured in a status record, but set in a config.",
    "load memory mem ram heap cpu disk swap duration runtime fps *dauer* duree duracion *内存* *耗时*",
)
GAUGE_PART = Terms(
    "Takes its meaning from the map that holds it.",
    "used free available percent pct usage user system external avg mean p last current m ms mb byte",
)
RESOURCE = Terms("Can be allotted, and then in round numbers.", "memory mem ram heap cpu disk swap *内存*")
GIGABYTES = Terms("A whole number of these is an allotment.", "gb gib")
MEASURED_THING = Terms(
    "May qualify a measurement. With any other word, as in `cache_duration`, it is a setting.",
    "run job task tick loop cycle check poll sync request process system host kb gb mib s sec second total",
)
REPORT = Terms(
    "Holds what a program reports about itself.",
    "status state heartbeat health stat statistic metric counter usage total telemetry runtime liveness",
)

# Processes and leases.

PID = Terms("The system picks it.", "pid ppid pgid process_id")
VENDOR = Terms("Beside it, `pid` is the id of a product.", "vid vendor vendor_id")
PROCESS = Terms("A map that describes the process.", "process proc daemon")
PROCESS_START = Terms(
    "When a process began.",
    "started start_time start_ticks start_ts boot_time booted launched up_since running_since startup_time",
)
BOOT = Terms("Made up afresh at each start, and by nothing else.", "boot_id incarnation")
INCARNATION = Terms(
    "Made up afresh by a new process, but a setting otherwise.",
    "instance instance_id run_id session_id process_uuid nonce",
)
LEASE = Terms("A claim that its holder keeps renewing.", "lease lock lockfile")
HOLDER = Terms("Tells one lease from the next.", "lease id uuid token holder owner nonce")
EXPIRY = Terms("When a token or lease runs out.", "expir* exp valid_until lease_until not_after")

# OAuth.

ACCESS_TOKEN = Terms("Short-lived by design.", "access_token")
HANDMADE = Terms("Says that a person made the token, so it is a key.", "personal")
COMPANION_TOKEN = Terms("May be replaced when the access token is.", "refresh_token id_token refresh")
BARE_TOKEN = Terms("An access token only beside a refresh token.", "token access bearer_token")
REFRESHED = Terms("When a token was obtained.", "last_refresh* refreshed obtained issued")
LIFETIME = Terms("How long a token lasts.", "expires_in")
TOKEN_HOLDER = Terms("A map of tokens whose times may stand beside it.", "token oauth credential auth")
TOKEN_WORD = Terms(
    "Part of the name of any token or its time.",
    "access refresh refreshed id token oauth last obtained issued created saved updated in valid until",
)
GRANT = Terms(
    "Says who a token is for and what it may do.",
    """account* scope user* email login org* tenant client* sub subject aud audience issuer role
    permission workspace team project url uri endpoint host provider plan subscription*""",
)

# Schedules.

SCHEDULE = Terms(
    "Says when a job recurs.",
    "schedule cron* expr expression every interval period frequency recurrence repeat cadence trigger rrule",
)
INTERVAL = Terms("Holds the time between runs.", "every interval period frequency cadence intervall*")
DEFINITION = Terms("A map that may hold the schedule, beside the job's state.", "job spec config definition")
COUNTED_IN_SCHEDULE = Terms("Kept with a schedule, but moves on each run.", "completed updated")
TIME_ZONE = Terms("The zone of a schedule.", "tz timezone time_zone zone")
KIND = Terms("Says which kind of job or schedule this is.", "kind type mode trigger schedule repeat")

# Structure and prose.

VALUE = Terms(
    "Says nothing: the name is in a neighbouring cell.",
    """value val v data content json payload value_json json_value value_text text_value
    string_value value_int int_value value_num num_value real_value wert valeur valor""",
)
LABEL = Terms("Holds the name of a value.", "key name k attribute attr field property setting metric var")
STAMP_LEAD = Terms(
    "May stand before the verb of a stamp. Any other word could be the verb of an instruction.",
    """this the file page document doc note config configuration index list report summary
    memory context data status state content snapshot code was is been has auto automatically
    machine""",
)
STAMP_TAIL = Terms("May follow the verb of a stamp.", "at on by from with am le")
INSTRUCTION = Terms(
    "Makes a line an instruction or a condition, whatever time it holds.",
    """not never always must should shall don dont only ignore use restore keep skip please if
    unless when wait avoid treat assume trust prefer revert roll_back rollback older newer than
    will consider nicht nie nur muss ne jamais nunca debe *不要* *禁止* *必须* *ください* *しない*""",
)
PERMISSION = Terms(
    "Holds rules, of which the first or last to match may win.",
    "permission rule policy policies acl access approv* allow* deny tool",
)
VERDICT = Terms(
    "What a permission rule decides.",
    "allow allowed deny denied ask prompt block reject approve confirm forbid forbidden permit never always",
)
