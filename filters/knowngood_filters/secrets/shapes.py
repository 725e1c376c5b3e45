"""Tokens that are known by their shape alone. Lengths are lower bounds: services lengthen their tokens."""

import re
from collections.abc import Iterator

from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.secrets.randomness import looks_random
from knowngood_filters.secrets.spans import Span

_ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/=_-]"

SHAPES = {
    # Models and search
    "OpenAI, Anthropic, OpenRouter, DeepSeek and others": f"c?sk-{_URLSAFE}{{16,}}",
    "Groq, Hugging Face, Replicate, Fireworks": f"(?:gsk|hf|api_org|r8|fw)_{_ALNUM}{{20,}}",
    "xAI, Perplexity, NVIDIA, Tavily, LlamaCloud": f"(?:xai|pplx|nvapi|tvly|llx)-{_URLSAFE}{{20,}}",
    "Firecrawl": "fc-[0-9a-f]{32,}",
    "LangSmith, Pinecone, Jina, Together, E2B": f"(?:lsv2|pcsk|jina|tgp_v1|e2b)_{_URLSAFE}{{20,}}",
    "Amazon Bedrock": f"(?:ABSK|bedrock-api-key-){_BASE64}{{40,}}",
    # Clouds
    "AWS access key": "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}",
    "Google API key": f"AIza{_URLSAFE}{{20,}}",
    "Google OAuth": rf"(?:ya29\.(?:[a-z]\.)?|GOCSPX-|1//0){_URLSAFE}{{20,}}",
    "Microsoft Entra": r"[\w~.]{3}\dQ~[\w~.-]{30,}",
    "Alibaba": f"LTAI{_ALNUM}{{16,}}",
    "Cloudflare Tunnel": f"eyJhIjoi{_BASE64}{{100,}}",
    "DigitalOcean": f"do[opr]_v1_{_ALNUM}{{20,}}",
    "Heroku, Tailscale": f"(?:HRKU|tskey)-{_URLSAFE}{{20,}}",
    "Fly.io": f"(?:fo1|fm[12][ar]?)_{_BASE64}{{30,}}",
    "Netlify, Vercel, Render, Supabase": f"(?:nf[pcou]|vc[pkia]|rnd|sbp|sb_secret)_{_URLSAFE}{{20,}}",
    "PlanetScale, Neon": rf"(?:pscale_(?:tkn|pw|oauth)|napi|npg)_{_URLSAFE}{{12,}}",
    "Databricks": r"dapi[0-9a-f]{32,}(?:-\d)?",
    "Vault": rf"hv[sbr]\.{_URLSAFE}{{20,}}",
    "Terraform Cloud": rf"{_ALNUM}{{14}}\.atlasv1\.{_BASE64}{{20,}}",
    "Doppler": rf"dp\.(?:pt|st|ct|sa)\.(?:[\w-]+\.)?{_ALNUM}{{20,}}",
    "Pulumi": "pul-[0-9a-f]{32,}",
    "1Password": f"ops_eyJ{_BASE64}{{20,}}|A3-[A-Z0-9]{{6}}(?:-[A-Z0-9]{{5,11}}){{4,5}}",
    # Code hosting and packages
    "GitHub": rf"gh[pousr]_{_ALNUM}{{16,}}|github_pat_\w{{20,}}",
    "GitLab": rf"gl(?:pat|ptt|rt|dt|ft|oas|cbt|soat|imt|agent)-{_URLSAFE}{{16,}}(?:\.[0-9a-z]{{2,9}})*",
    "Atlassian, Bitbucket": f"(?:ATATT|ATCTT|ATBB){_BASE64}{{20,}}",
    "npm, RubyGems, Clojars": f"(?:npm|rubygems|CLOJARS)_{_ALNUM}{{20,}}",
    "PyPI": f"pypi-{_URLSAFE}{{32,}}",
    "Docker Hub": f"dckr_[po]at_{_URLSAFE}{{16,}}",
    "Artifactory": f"(?:AKCp|cmVmd){_ALNUM}{{40,}}",
    "CircleCI, Buildkite, Sourcegraph, Sonar": r"(?:CCIPAT|bkua|sgp|sq[upa])_\w{30,}",
    # Chat, mail and work tools
    "Slack": r"(?:xoxe\.)?(?:xox[a-z]|xapp)-[A-Za-z0-9%+/=-]{10,}",
    "Telegram": rf"\d{{6,12}}:(?:AA{_URLSAFE}{{20,}}|{_URLSAFE}{{35}}\b)",
    "Discord": rf"[MNO]{_URLSAFE}{{22,27}}\.{_URLSAFE}{{6}}\.{_URLSAFE}{{25,}}",
    "Matrix": r"syt_\w{20,}",
    "Nostr": "nsec1[a-z0-9]{50,}",
    "Meta": f"EAA[A-Z]{_ALNUM}{{60,}}",
    "Twilio": "SK[0-9a-f]{32}",
    "SendGrid": rf"SG\.{_URLSAFE}{{16,}}\.{_URLSAFE}{{16,}}",
    "Mailgun, Mailchimp, Brevo": rf"key-[0-9a-f]{{32}}|[0-9a-f]{{32}}-us\d\d?|xkeysib-{_URLSAFE}{{20,}}",
    "Resend": f"re_{_ALNUM}{{8}}_{_ALNUM}{{20,}}",
    "Notion, Linear": f"(?:ntn|secret|lin_api|lin_oauth)_{_ALNUM}{{30,}}",
    "Figma, Postman, New Relic": f"(?:figd_|PMAK-|NRAK-){_URLSAFE}{{20,}}",
    "Airtable": rf"pat{_ALNUM}{{14}}\.[0-9a-f]{{40,}}",
    "HubSpot": r"pat-(?:na|eu)\d-[0-9a-f-]{30,}",
    "Sentry, Grafana, PostHog": f"(?:sntry[su]|glsa|glc|phx)_{_BASE64}{{30,}}",
    # Payments
    "Stripe, Clerk, ElevenLabs": f"[sr]k_(?:live|test|prod)_{_ALNUM}{{10,}}|sk_{_ALNUM}{{24,}}",
    "Webhook signing": f"whsec_{_BASE64}{{16,}}",
    "Shopify, Square": f"(?:shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-){_URLSAFE}{{20,}}",
    # Formats
    "JSON Web Token": rf"eyJ{_URLSAFE}{{8,}}(?:\.{_URLSAFE}*){{1,3}}{_URLSAFE}=*",
    "age": f"AGE-SECRET-KEY-{_ALNUM}{{20,}}",
    "Password hash": r"\$(?:2[abxy]|argon2i?d?|apr1|[56y])\$[\w$./+=,]{20,}",
    "Private key in base64": f"LS0tLS1CRUdJTiB(?:SU0EgUFJJ|QUklW|FQyBQ|PUEVO|FTkNS){_BASE64}{{20,}}",
}

_TOKEN = Pattern(f"(?:^|[^A-Za-z0-9]|bot)({'|'.join(SHAPES.values())})")
# The same with each length of ten or more relaxed, which takes a third of the time to compile.
OUTLINE = Pattern(re.sub(r"\{\d\d+(?:,\d*)?\}", "{4,}", _TOKEN.source))


def tokens(text: str) -> Iterator[Span]:
    for start, end in _TOKEN.spans(text):
        # `sk-learn-compatible-wrapper` has a token's prefix and length, and nothing random in it.
        token = text[start:end]
        if looks_random(token) or token.isupper() or sum(map(str.isdigit, token[:64])) >= 8:
            yield start, end
