"""The role of each program and cmdlet. `code.programs` knows how each role treats its arguments."""
# ruff: noqa: SIM905

LANGUAGES = {
    **dict.fromkeys("sh bash zsh dash ksh ash fish csh tcsh eval source . cmd su ${shell}".split(), "shell"),
    **dict.fromkeys("powershell pwsh iex invoke-expression".split(), "powershell"),
    **dict.fromkeys("python py".split(), "python"),
    **dict.fromkeys("node nodejs deno tsx ts-node".split(), "javascript"),
}
PACKAGE_RUNNERS = ("npx", "uvx", "bunx", "pnpx", "install-module", "install-package")

_PROGRAMS_BY_ROLE = {
    "interpret": " ".join(LANGUAGES) + " perl ruby php lua osascript rscript mshta wscript cscript",
    "transfer": "curl wget http https xh aria2c iwr irm invoke-webrequest invoke-restmethod start-bitstransfer",
    "connect": "nc ncat netcat socat telnet ssh ftp lftp tftp dig nslookup host ping resolve-dnsname websocat "
    "mail mailx sendmail mutt swaks send-mailmessage",
    "install": " ".join(PACKAGE_RUNNERS) + " pip pipx uv poetry pdm conda mamba micromamba npm pnpm yarn bun brew "
    "apt apt-get dnf yum apk zypper snap gem cargo go choco winget scoop composer dotnet",
    "read": "cat head tail less more base64 base32 xxd od strings gzip rev openssl type get-content gc",
    "list": "ls find dir gci get-childitem",
    "copy": "cp mv ln install scp sftp rsync rclone ditto copy xcopy robocopy copy-item move-item",
    "archive": "tar zip 7z unzip compress-archive expand-archive",
    "write": "tee sponge tee-object export-csv export-clixml touch truncate set-content add-content out-file new-item",
    "edit": "sed yq",
    "disk_copy": "dd",
    "remove": "rm rmdir unlink shred srm rd del erase remove-item ri",
    "print": "echo printf write-output realpath",
    "join_path": "join-path",
    "environment": "env printenv set setx",
    "machine_facts": "whoami hostname id uname ifconfig ipconfig ps netstat systeminfo get-computerinfo get-process",
    "temporary_file": "mktemp new-temporaryfile",
    "start": "chmod start-process start open msiexec dpkg installer rundll32 regsvr32 import-module",
}
ROLES = {program: role for role, names in _PROGRAMS_BY_ROLE.items() for program in names.split()}

WRAPPERS = {
    **dict.fromkeys("sudo doas pkexec gsudo".split(), "-u -g --user"),
    **dict.fromkeys("nohup setsid command exec builtin time nice timeout stdbuf busybox caffeinate watch".split(), ""),
    "env": "-u",
    "xargs": "-I -n -P -d",
}
"""Programs that run the rest of their line, with those of their options that take a value."""

NOT_READING = frozenset("chmod chown mkdir test stat cd ssh-add ssh-keygen ssh-copy-id test-path git".split())
"""Programs that may name a secret file without passing on what it holds."""
EVERYDAY = frozenset(
    """: [ true false exit return break continue shift cd pwd pushd popd test trap wait sleep read local getopts shopt
    let umask alias hash which command date basename dirname readlink mkdir chmod stat file du df wc sort uniq cut tr
    grep egrep fgrep rg awk sed jq diff cmp comm paste column fold nl seq expr bc tac tput clear yes xargs exec
    sha256sum sha1sum shasum md5sum md5 param where foreach % ? select""".split()
)
"""Programs that only shape text or steer a script. Running one is no power."""
NOT_REACHING = frozenset("get post put patch delete xdg-open url see".split()) | EVERYDAY
"""Words before a URL that are no program that fetches it."""
EVERYDAY_VERBS = tuple(
    """write- get- test- select- where- foreach- convertto- convertfrom- out- format- sort- split- measure- resolve-
    set-location set-strictmode start-sleep""".split()
)

BODY_OPTIONS = (
    "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --form-string "
    "--post-data --body-data -body -form"
)
UPLOAD_OPTIONS = "-T --upload-file -infile"
HEADER_OPTIONS = "-H --header -u --user -b --cookie -A --user-agent -e --referer -w -headers -useragent"
OUTPUT_OPTIONS = "-o --output -outfile -destination"

INSTALL_VERBS = ("install", "add", "i", "require", "get", "dlx")
INSTALLER_OPTIONS = (
    "-r --requirement -c --channel -i --index-url --extra-index-url --index --registry --source -f --find-links "
    "--trusted-host --python --prefix --target -n --name --with --group --filter"
)
