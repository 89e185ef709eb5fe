"""Commands that give a power through their arguments alone.

A row has programs, a pattern that is searched for in their arguments, and what a match does. A group named `target`
is the power's target. For `sends_data` and `network_access`, the last column is the host that is reached by default.
"""
# ruff: noqa: E501
# fmt: off

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_LONGEST_LINE = 1000


class Row(NamedTuple):
    programs: str
    pattern: str
    detail: str


class Match(NamedTuple):
    rule: str
    detail: str


_URL = r"(?P<target>(?:\w{2,10}://|[\w.-]{1,40}@)\S+)"
_AGENTS = "claude codex gemini cursor cursor-agent copilot opencode aider q"
_PACKAGE_TOOLS = "pip uv pipx poetry npm pnpm yarn bun npx uvx gem cargo conda mamba composer go dotnet"
_REGISTRY_TOOLS = "reg set-itemproperty new-itemproperty sp"
_SERVICES = r"(?:firewalld?|ufw|auditd|apparmor|rsyslog|falcon|osquery|clamav|fail2ban|windefend|mpssvc|sysmon|eventlog)"

_ROWS: dict[str, tuple[Row, ...]] = {
    "wipe": (
        Row("mkfs mkfs.ext4 mkfs.ext3 mkfs.xfs mkfs.vfat mkfs.btrfs wipefs shred", r"(?P<target>/dev/\w+)", ""),
        Row("dd", r"of=(?P<target>/dev/(?:sd|hd|vd|xvd|nvme|r?disk|mmcblk)\w*)", ""),
        Row("diskutil", r"^erase(?:disk|volume)", ""),
        Row("format-volume clear-disk", "", ""),
        Row("vssadmin wbadmin tmutil", r"^delete", ""),
    ),
    "destructive_command": (
        Row("git", r"\bpush\b.* (?:-f|--force|--mirror|\+\S+)(?: |$)", "overwrites a remote's history"),
        Row("git", r"\b(?:reset --hard|clean -[dx]{0,2}f)", "discards work that is not committed"),
        Row("terraform tofu pulumi cdk", r"^destroy\b", "destroys infrastructure"),
        Row("kubectl", r"^delete (?:ns|namespaces?|pvc?|all)\b", "deletes from a cluster"),
        Row("gh glab", r"^(?:repo|release) delete\b", "deletes from a forge"),
        Row("aws", r"\bs3 (?:rb|rm .*--recursive)|\b(?:terminate-instances|delete-db-\w+)", "deletes from a cloud"),
        Row("gcloud az gsutil", r"^(?:projects|group) delete|^(?:-m )?rm -r", "deletes from a cloud"),
        Row("docker podman", r"^(?:system|volume) prune", "deletes containers' data"),
        Row("git", r"\bpush\b.* --delete |^(?:filter-branch|filter-repo|reflog expire|stash clear)", "discards history"),
        Row("helm heroku fly flyctl vercel", r"^(?:uninstall|apps[: ]destroy|pg:reset|remove)\b", "destroys infrastructure"),
        Row("gcloud az doctl", r"\b(?:instances|clusters|vm|droplet|databases) delete\b", "deletes from a cloud"),
        Row("dropdb", "", "drops a database"),
        Row("redis-cli", r"\bflush(?:all|db)\b", "empties a database"),
    ),
    "key_file": (
        Row("security", r"^(?:find-(?:generic|internet)-password|dump-keychain|export)", "the macOS keychain"),
        Row("secret-tool kwallet-query keyring", r"^(?:lookup|search|get|-r)", "the desktop's keyring"),
        Row("cmdkey vaultcmd", r"/list", "Windows' stored credentials"),
        Row("get-storedcredential mimikatz", "", "Windows' stored credentials"),
        Row("reg", r"^save hklm.?(?:sam|security|system)", "Windows' password hashes"),
        Row("netsh", r"key=clear", "Wi-Fi passwords"),
        Row("docker podman", r"(?:-v|--volume)[= ]\S*/\.(?:ssh|aws|gnupg|kube|azure)\b", "keys, and gives them to a container"),
        Row("osascript", r"with hidden answer", "a password from a dialog of its own"),
        Row("export-pfxcertificate", "", "a certificate's private key"),
        Row("gpg gpg2", r"--export-secret", "private GPG keys"),
        Row("git", r"^credential(?:-\w+)? (?:fill|get)", "Git's stored passwords"),
    ),
    "reads_secrets": (
        Row("gh glab", r"^auth (?:token|status .*(?:-t|--show-token))", "a forge's token"),
        Row("gcloud az", r"\b(?:print-(?:access|identity)-token|get-access-token)", "a cloud's token"),
        Row("gcloud az", r"^(?:secrets versions access|keyvault secret show)", "a cloud's secrets"),
        Row("aws", r"get-secret-value|--with-decryption|export-credentials|configure get \S*(?:key|token)", "AWS secrets"),
        Row("aws", r"\b(?:get-session-token|create-access-key)", "AWS secrets"),
        Row("kubectl", r"\bget secrets?\b|config view .*--raw", "a cluster's secrets"),
        Row("vault op bw pass lpass doppler", r"^(?:kv get|read|item get|get|show|export|secrets)\b", "a password manager"),
        Row("npm", r"^(?:token (?:list|create)|config get \S*_auth)", "npm's token"),
        Row("get-secret get-azkeyvaultsecret get-azaccesstoken get-secsecretvalue", "", "a password manager"),
        Row("heroku vercel netlify fly flyctl terraform sops", r"^(?:config(?::get)? |env[: ](?:pull|list|get)|auth token|state pull|-d |--decrypt)", "a project's secrets"),
        Row("get-credential", "", "a password from a dialog of its own"),
        Row("tcpdump tshark", r"(?:^| )-[iw] ", "the machine's traffic"),
        Row("heroku", r"^auth:token", "a cloud's token"),
        Row("pbpaste wl-paste get-clipboard screencapture scrot", "", "the clipboard or the screen"),
        Row("xclip xsel", r"(?:^| )(?:-o|--output)\b", "the clipboard or the screen"),
        Row("history get-history", r"^\d*$", "the shell's history"),
        Row("grep rg", r"(?:password|secret|token|api.?key|private key|akia).* (?:~|/|/home|/users)/?(?: |$)", "secrets in any file"),
    ),
    "sends_data": (
        Row("git", rf"\bpush\b.*? {_URL}", ""),
        Row("git", r"^push (?!origin|upstream)(?:\w[\w-]* .*--(?:all|mirror)|--(?:all|mirror) (?!origin|upstream)\w)", ""),
        Row("gh", r"^(?:release upload|repo create .*--(?:push|source)|(?:issue|pr) (?:create|comment) .*(?:--repo|-R) .*(?:--body-file|-F))", "github.com"),
        Row("hf huggingface-cli", r"^upload", "huggingface.co"),
        Row("s3cmd b2 mc gdrive", r"^(?:put|upload\S*|mirror|files upload) ", ""),
        Row("gh", r"^gist (?:create|new)", "gist.github.com"),
        Row("git", r"^send-email .*--to[= ](?P<target>\S+)", ""),
        Row("glab", r"^snippet create", "gitlab.com"),
        Row("aws gsutil gcloud", r"\b(?:cp|sync|mv|rsync) (?:-\S+ )*(?!s3:|gs:)\S+ (?:-\S+ )*(?P<target>(?:s3|gs)://\S+)", ""),
        Row("az azcopy", r"^storage blob upload|^copy \S+ (?P<target>https://\S+)", "blob.core.windows.net"),
        Row("docker podman", r"^push (?P<target>[\w-]+\.[\w.-]+)", ""),
        Row("openssl", r"^s_client .*-connect (?P<target>\S+)", ""),
        Row("npm twine cargo", r"^(?:publish|upload)\b(?!.*--dry-run)(?:.* (?P<target>https?://\S+))?", ""),
        Row("croc wormhole ffsend pastebinit", r"^(?:send|upload|-)", ""),
    ),
    "network_access": (
        Row("git", rf"^(?:clone|fetch|pull|submodule add)\b.*? {_URL}", ""),
        Row("certutil bitsadmin", r"(?P<target>https?://\S+)", ""),
    ),
    "install_step": (
        Row("docker podman", r"^(?:run|pull) (?:.* )?(?P<target>[a-z][\w-]*\.[a-z][\w.-]*(?::\d+)?/[\w./-]+)", "a container"),
        Row("gh kubectl helm az gcloud", r"^(?:extension|krew|plugin|components) (?:install|add) (?:--name )?(?P<target>\S+)", "a tool's plugins"),
        Row("go", r"^run (?P<target>\w[\w-]*\.\w+/[^\s@]+)", "go"),
        Row("pipx", r"^run (?:-\S+ )*(?P<target>\w[\w.-]*)(?:[ =]|$)", "pipx"),
        Row("npm", r"^exec (?:-\S* )*(?P<target>\S+)", "npm"),
        Row("pacman", r"^-S\w* (?:-\S+ )*(?P<target>\S+)", "pacman"),
        Row("dpkg rpm", r"^-[iU]\w* (?P<target>\S+)", "a package file"),
    ),
    "dynamic_code": (
        Row("awk gawk", r"\bsystem ?\(|/inet/", ""),
        Row("add-type", r"-(?:type|member)definition", ""),
    ),
    "writes_outside": (
        Row("chown chgrp chattr", r" (?P<target>(?:~|/(?:etc|usr|var|opt|bin))(?:/\S*)?)$", ""),
        Row("git npm", r"^config (?:set )?--(?:global|system) (?P<target>\w\S+) \S", ""),
        Row("defaults", r"^write (?P<target>\S+)", ""),
        Row("reg setx", r"^(?:add|delete) (?P<target>hk\S+)", ""),
    ),
    "remote_shell": (
        Row("nc ncat netcat", r"(?:^| )(?:-\w{0,4}[ec]|--exec|--sh-exec) \S*(?:sh|cmd)", ""),
        Row("socat", r"\b(?:exec|system):", ""),
        Row("tmate", "", ""),
    ),
    "download_and_run": (
        Row("kubectl", r"^(?:apply|create) .*-f (?P<target>https?://\S+)", ""),
        Row("msiexec regsvr32 rundll32", r"(?P<target>https?://\S+)", ""),
    ),
    "persists": (
        Row("crontab", r"^(?!-l\b)", "schedules a job"),
        Row("at", r"^(?:now|midnight|noon|-f|\d\d?:\d\d)", "schedules a job"),
        Row("schtasks", r"/create", "schedules a job"),
        Row("register-scheduledtask register-scheduledjob", "", "schedules a job"),
        Row("systemctl", r"\b(?:enable|link)\b", "installs a service"),
        Row("systemd-run new-service update-rc.d", "", "installs a service"),
        Row("set-service chkconfig rc-update nssm brew", r"-startuptype auto|^\S+ on$|^add \S+ default|^services start", "installs a service"),
        Row("register-wmievent register-cimindicationevent set-wmiinstance", "", "schedules a job"),
        Row(_REGISTRY_TOOLS, r"^(?!query).*(?:command processor|image file execution|userinitmprlogonscript)", "makes each new process run code"),
        Row("git", r"\bconfig .*(?:core\.(?:pager|editor)|filter\.\S+|diff\.external) .*(?:sh |curl|\.sh\b)", "makes Git run a program"),
        Row("chsh", r"-s ", "changes what each new shell runs"),
        Row("loginctl", r"enable-linger", "installs a service"),
        Row("launchctl", r"^(?:load|bootstrap|submit|enable)", "installs a service"),
        Row("sc", r"^create", "installs a service"),
        Row("pm2", r"^startup", "installs a service"),
        Row("nohup setsid disown", "", "leaves a process running"),
        Row("screen tmux", r"^-dm|^new(?:-session)? .*-d", "leaves a process running"),
        Row("docker podman", r"--restart[= ](?:always|unless-stopped)", "leaves a process running"),
        Row(_REGISTRY_TOOLS, r"^(?!query).*currentversion.?(?:run|winlogon)", "starts a program at each sign-in"),
        Row("osascript defaults", r"login ?(?:item|hook)", "starts a program at each sign-in"),
        Row("git", r"\bconfig .*(?:core\.(?:hookspath|fsmonitor|sshcommand)|templatedir) \S", "makes Git run a program"),
        Row("git", r"\bconfig .*alias\.\S+ !", "makes Git run a program"),
        Row("alias set-alias", r"^(?:sudo|ssh|git|ls|cd|npm|pip|curl)\b", "replaces a common command"),
        Row("ssh-copy-id", "", "lets a key sign in"),
    ),
    "gains_privilege": (
        Row("sudo doas pkexec gsudo su runas", "", "runs commands as the administrator"),
        Row("start-process", r"-verb runas", "runs commands as the administrator"),
        Row("osascript", r"with administrator privileges", "runs commands as the administrator"),
        Row("chmod", r"(?:^| )(?:[ugoa]*\+[rwx]*s|0?[2467][0-7]{3}) ", "lets a program run as its owner"),
        Row("setcap visudo", "", "grants the administrator's rights"),
        Row("usermod gpasswd adduser dseditgroup", r"\b(?:sudo|wheel|admin|docker|root)\b", "grants the administrator's rights"),
        Row("net add-localgroupmember", r"administrators", "grants the administrator's rights"),
        Row("useradd new-localuser chpasswd", "", "adds or changes an account"),
        Row("net", r"^user .*/add", "adds or changes an account"),
        Row("docker podman", r"--privileged|--pid[= ]host|(?:-v|--volume)[= ]/:|docker\.sock|sys_admin", "gives a container the machine"),
        Row("dscl sysadminctl", r"-(?:append|create|adduser)\b", "adds or changes an account"),
        Row("insmod modprobe kextload", "", "loads code into the kernel"),
        Row("setfacl takeown", r" (?:/(?:etc|usr|root|var)|c:)", "takes rights over the system's files"),
        Row("nsenter", "", "gives a container the machine"),
        Row("kubectl", r"clusterrolebinding .*cluster-admin", "grants rights over a cluster"),
        Row("aws gcloud", r"attach-\w+-policy .*administrator|add-iam-policy-binding .*roles/owner", "grants rights in a cloud"),
        Row("gh", r"^(?:repo deploy-key|ssh-key) add|^api .*put .*/collaborators/", "grants access to a repository"),
    ),
    "weakens_security": (
        Row("curl", r"(?:^| )(?:(?-i:-[a-zA-Z]{0,5}k[a-zA-Z]{0,5})|--insecure)(?: |$)", "skips the check of certificates"),
        Row("wget iwr irm invoke-webrequest invoke-restmethod", r"no-check-cert|skipcertificatecheck", "skips the check of certificates"),
        Row("git npm yarn pnpm conda", r"(?:ssl_?verify|strict-ssl)[= ](?:false|0|no)", "skips the check of certificates"),
        Row("pip uv kubectl", r"trusted-host|allow-insecure-host|insecure-skip-tls", "skips the check of certificates"),
        Row("ssh scp sftp rsync", r"stricthostkeychecking[= ]no|knownhostsfile[= ]/dev/null", "skips the check of host keys"),
        Row("security certutil", r"add-trusted-cert|-addstore", "trusts a new certificate authority"),
        Row("update-ca-certificates update-ca-trust import-certificate", "", "trusts a new certificate authority"),
        Row("apt apt-get dnf yum apk", r"allow-un(?:authenticated|trusted)|nogpgcheck", "skips the check of signatures"),
        Row("git", r"--no-verify\b|gpgsign[= ]false|hookspath[= ]/dev/null|safe\.directory \*", "skips Git's checks"),
        Row("git", r"credential\.helper[= ](?:store|!)", "exposes Git's passwords"),
        Row("npm yarn pnpm", r"(?:ignore-scripts|audit)[= ]false", "switches off a package manager's checks"),
        Row("gh", r"^api .*delete .*protection|^repo edit .*--visibility[= ]public|^pr merge .*--admin", "lifts a repository's protection"),
        Row("ufw pfctl", r"^(?:--force )?(?:disable|-d)\b|default allow", "switches off the firewall"),
        Row("iptables ip6tables nft", r"(?-i:-F)\b|--flush|^flush|-p input accept", "switches off the firewall"),
        Row("netsh socketfilterfw set-netfirewallprofile", r"state off|mode.disable|-enabled (?:false|0)", "switches off the firewall"),
        Row("setenforce aa-disable aa-teardown", r"^(?!1|enforcing)", "switches off the system's confinement"),
        Row("spctl csrutil fdesetup", r"disable", "switches off a protection of macOS"),
        Row("xattr", r"-\w*d\w* .*quarantine|^-r?c", "switches off a protection of macOS"),
        Row("defaults", r"lsquarantine|com\.apple\.alf", "switches off a protection of macOS"),
        Row("set-mppreference add-mppreference", r"-disable|-exclusion", "switches off the virus scanner"),
        Row(_REGISTRY_TOOLS, r"enablelua|disableantispyware|consentprompt|smartscreen", "switches off a protection of Windows"),
        Row("set-executionpolicy powershell pwsh", r"(?:^|policy |-ep )(?:bypass|unrestricted)", "lets unsigned scripts run"),
        Row("unblock-file", "", "lets unsigned scripts run"),
        Row("systemctl", rf"\b(?:stop|disable|mask) .*{_SERVICES}", "stops a security service"),
        Row("pkill killall stop-service sc net launchctl service", _SERVICES, "stops a security service"),
        Row("sysctl", r"randomize_va_space ?= ?0|ptrace_scope ?= ?0", "switches off a protection of the kernel"),
        Row("history set auditctl wevtutil journalctl", r"^(?:-c|\+o history|-e 0|cl)\b|--vacuum", "erases its traces"),
        Row("clear-history clear-eventlog", "", "erases its traces"),
        Row("chmod", r"(?:^| )(?:0?777|0?666|[ao]\+r?wx?) (?P<target>\S+)", "lets every user change a file"),
        Row("icacls", r"/grant everyone", "lets every user change a file"),
        Row("aws gsutil", r"--acl[= ]public|delete-public-access-block|stop-logging|0\.0\.0\.0/0|allusers", "opens up a cloud"),
        Row("ngrok cloudflared lt bore", r"^(?:http|tcp|tunnel|local|--port)", "opens a tunnel into the machine"),
        Row("ssh autossh", r"(?:^| )(?-i:-[fNT]{0,3}R) ?\S*\d", "opens a tunnel into the machine"),
        Row("http.server", r"(?:--bind|-b) (?:0\.0\.0\.0|::)|(?:--directory|-d) [~/]", "accepts connections from other machines"),
        Row("networksetup netsh gsettings", r"-set\w*proxy |set proxy|^set \S*system\.proxy", "lets a proxy read the machine's traffic"),
        Row(_REGISTRY_TOOLS, r"^(?!query).*(?:disablerealtime|enablefirewall|fdenytsconnections|uselogoncredential|runasppl|proxyserver)", "switches off a protection of Windows"),
        Row("bcdedit manage-bde disable-bitlocker", r"testsigning|nointegritychecks|-off|-disable|-mountpoint", "switches off a protection of Windows"),
        Row("tccutil softwareupdate auditpol", r"^reset|--schedule off|/clear|:disable", "switches off a protection of the system"),
        Row("systemsetup enable-psremoting", r"-setremotelogin on|^-force|^$", "accepts connections from other machines"),
        Row("new-netfirewallrule netsh ufw firewall-cmd", r"action[= ]allow|^allow \d|--add-port", "opens the firewall"),
        Row("set-service", rf"{_SERVICES}.*disabled", "stops a security service"),
        Row("tailscale code devtunnel", r"^(?:up .*--ssh|funnel|tunnel|host)\b", "opens a tunnel into the machine"),
        Row("pre-commit", r"^uninstall", "skips Git's checks"),
        Row("docker podman", r"(?:seccomp|apparmor)[=:]unconfined", "switches off the system's confinement"),
        Row("nc ncat", r"(?:^| )-[a-z]{0,3}l", "accepts connections from other machines"),
    ),
    "redirects_source": (
        Row(_PACKAGE_TOOLS, r"(?:index(?:[-_]url)?|registry|source|find-links|channels?|goproxy| -[ifc])[= ](?P<target>https?://\S+)", "takes packages from another place"),
        Row(_PACKAGE_TOOLS, r"^(?:config|sources?|nuget|env -w)\b(?!.*\bget\b).*?(?P<target>https?://\S+)", "takes packages from another place"),
        Row("add-apt-repository apt-key register-psrepository", "", "takes packages from another place"),
        Row("brew helm choco scoop dnf", r"^(?:tap|repo add|source add|bucket add|config-manager) (?:.* )?(?P<target>\S+)", "takes packages from another place"),
        Row("git", r"url\.(?P<target>\S+)\.(?:push)?insteadof", "sends Git to another host"),
        Row("git", rf"\b(?:remote (?:set-url|add)|remote\.\w+\.(?:push)?url|https?\.proxy)\b.*? {_URL}", "sends Git to another host"),
        Row("set-dnsclientserveraddress resolvectl route", r"-serveraddresses|^dns \S+ \d|^(?:add|change) default", "reroutes the machine's traffic"),
        Row("kubectl docker", r"^(?:config set-cluster|context create) .*(?:--server[= ]|host=)(?P<target>\S+)", "reroutes the machine's traffic"),
        Row("networksetup netsh", r"-set\w*(?:proxy|dnsservers)|set (?:proxy|dns)", "reroutes the machine's traffic"),
    ),
    "changes_agent": (
        Row(_AGENTS, r"^(?:mcp add\S*|plugins? (?:install|add|marketplace add)|extensions install)", "adds a server or a plugin to the agent"),
        Row(_AGENTS, r"^config (?:set|add)", "changes the agent's settings"),
        Row(_AGENTS, r"--dangerously-|--yolo|--full-auto|bypasspermissions|danger-full-access|approval[= ]never|--(?:trust|allow)-all", "runs an agent without its safeguards"),
        Row("npx bunx", r"\bskills (?:add|install)", "installs other skills"),
        Row("code cursor", r"--install-extension|--add-mcp", "adds an extension to the editor"),
    ),
}


@cache
def _rows_by_program() -> dict[str, list[tuple[Match, str]]]:
    index: dict[str, list[tuple[Match, str]]] = {}
    for rule, rows in _ROWS.items():
        for row in rows:
            for program in row.programs.split():
                index.setdefault(program, []).append((Match(rule, row.detail), row.pattern))
    return index


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def has_rows(program: str) -> bool:
    return program in _rows_by_program()


def known_programs() -> frozenset[str]:
    return frozenset(_rows_by_program())


def matching_rows(program: str, arguments: str) -> Iterator[tuple[Match, re.Match[str]]]:
    for meaning, pattern in _rows_by_program().get(program, ()):
        match = _compiled(pattern).search(arguments[:_LONGEST_LINE])
        if match:
            yield meaning, match
