"""Every remedy that the command line and the app word differently.

To add one, write both wordings here and give it to the refusal:

    raise Refusal("not_approved", f"Nobody has approved {name} yet.", remedies.READ_DIFF.about(skill=name))

Advice that reads the same everywhere, such as "Try again later", needs no remedy: it is part of the message.
Sources, jobs and reports store a message as text, and `split_message` knows a remedy there by its command-line
wording. So when that wording changes, keep the old remedy here beside the new one.
"""

import re
from functools import cache

from skillpin.errors import Remedy

# Credentials

GIVE_TOKEN = Remedy(
    command_line="If it is private, give a token with --token-env, --token-file, --ask-token or --credential.",
    app="If it is private, fill in the source's Token field, or choose a stored credential for it.",
)
CHECK_ADDRESS_OR_GIVE_TOKEN = Remedy(
    command_line="Check the address; if it is private, "
    "give a token with --token-env, --token-file, --ask-token or --credential.",
    app="Check the address. If it is private, fill in the source's Token field, or choose a stored credential for it.",
)
GIVE_TOKEN_AGAINST_THROTTLE = Remedy(
    command_line="To avoid that limit, give any valid token with --token-env, --token-file, --ask-token "
    "or --credential.",
    app="To avoid that limit, fill in the source's Token field, or choose a stored credential for it.",
)
REPLACE_TOKEN = Remedy(
    command_line="Replace its token with `skillpin credential set {credential}`.",
    app="An admin can replace its token under [Credentials](/credentials).",
)
REPLACE_TOKEN_OR_RENAME = Remedy(
    command_line="Replace that with `skillpin credential set {credential}`, or choose another name.",
    app="Replace that under [Credentials](/credentials), or choose another name.",
)
NAME_HOST = Remedy(
    command_line="Say with --host which host it is for.",
    app="Say in the Host field which host it is for.",
)
STOP_USING_CREDENTIAL = Remedy(
    command_line="First run `skillpin edit SOURCE` with --credential or --no-credential.",
    app="First edit those [sources](/sources), and choose another stored credential or none.",
)
GIVE_SECRETS_AGAIN = Remedy(
    command_line="If it is lost, give each secret again with `skillpin credential set`, "
    "`skillpin destination set` and `skillpin webhook --rotate`.",
    app="If it is lost, give each secret again under [Credentials](/credentials) and [Notices](/notices), "
    "and renew the webhook secret of each [source](/sources).",
)
ACCEPT_HOST_KEY = Remedy(
    command_line="If whoever runs it confirms the new fingerprint, give that to `skillpin edit SOURCE --host-key`.",
    app="If whoever runs it confirms the new fingerprint, edit the source and put that into its Host key field.",
)
GIVE_DEPLOY_KEY = Remedy(
    command_line="Give one with --ssh-key-file or --credential.",
    app="Fill in the Deploy key field, or choose a stored one.",
)
LIST_CREDENTIALS = Remedy(
    command_line="`skillpin credential list` lists them.",
    app="See [all credentials](/credentials).",
)

# Sources

LIST_SOURCES = Remedy(
    command_line="`skillpin sources` lists them.",
    app="See [all sources](/sources).",
)
SYNC_OR_EDIT = Remedy(
    command_line="Run `skillpin sync {source}`, or `skillpin edit {source}`.",
    app="Sync or edit it on [its page](/sources?name={source}).",
)
RENAME_SOURCE = Remedy(
    command_line="Choose another --name.",
    app="Type another into the Source name field.",
)
CHECK_REF = Remedy(
    command_line="Check --ref.",
    app="Check the source's Ref field.",
)
CHECK_LOST_REF = Remedy(
    command_line="Check --ref; it may have been deleted or renamed.",
    app="Check the source's Ref field; it may have been deleted or renamed.",
)
CHECK_RELEASE = Remedy(
    command_line="Check --release, --tag-prefix and --prereleases.",
    app="Check the source's Releases and Tag prefix fields, and whether pre-releases count.",
)
GIVE_RELEASE = Remedy(
    command_line="Add --release, such as --release '*'.",
    app="Fill in the Releases field too, such as with *.",
)
PUSH_OR_GIVE_REF = Remedy(
    command_line="Push to it, or use --ref.",
    app="Push to it, or fill in the source's Ref field.",
)
GIVE_REF_AND_SUBPATH = Remedy(
    command_line="Check the address, or use --ref and --subpath.",
    app="Check the address, or fill in the source's Ref and Subpath fields.",
)
CHECK_SUBPATH = Remedy(
    command_line="Check --subpath and --ref.",
    app="Check the source's Subpath and Ref fields.",
)
NARROW_SUBPATH = Remedy(
    command_line="Choose a narrower --subpath, or raise {setting}.",
    app="Name a smaller folder in the source's Subpath field, or have the server's setting {setting} raised.",
)
CONNECT_SUBPATH = Remedy(
    command_line="To import from it, connect it with --subpath.",
    app="To import from it, [connect the repository](/connect) with that folder in the Subpath field.",
)
CHANGE_GLOBS = Remedy(
    command_line="The source's --include and --exclude globs leave it out.",
    app="The source's Include and Exclude fields leave it out.",
)
ALLOW_LARGE = Remedy(
    command_line="Trim it, or pass --allow-large for {limit}.",
    app="Trim it, or tick “Allow large skills” in the source's settings for {limit}.",
)
RAISE_LIMIT_AND_ALLOW_LARGE = Remedy(
    command_line="Trim it, or raise SKILLPIN_MAX_LARGE_SKILL_BYTES and pass --allow-large.",
    app="Trim it, or have the server's setting SKILLPIN_MAX_LARGE_SKILL_BYTES raised "
    "and tick “Allow large skills” in the source's settings.",
)
CHECK_PROVIDER = Remedy(
    command_line="Check --provider and --base-url, and that the token may do this.",
    app="Check the source's Provider and Forge's base address fields, and that the token may do this.",
)
SET_PROVIDER = Remedy(
    command_line="If it is on a self-hosted GitHub or GitLab, set --provider with `edit`.",
    app="If it is on a self-hosted GitHub or GitLab, edit the source and choose its Provider.",
)
CORRECT_BASE_URL = Remedy(
    command_line="Correct --base-url.",
    app="Correct the Forge's base address field.",
)
FOLLOW_REDIRECT = Remedy(
    command_line="If you trust it, give that address to `skillpin connect` or `skillpin edit --url`.",
    app="If you trust it, put that address into the source's Address field.",
)
CONFIRM_REPOSITORY = Remedy(
    command_line="If you trust it, run `skillpin edit {source} --confirm-repository`.",
    app="If you trust it, edit [the source](/sources?name={source}) and tick “Accept the other repository”.",
)
CONFIRM_OR_FOLLOW_REPOSITORY = Remedy(
    command_line="If you trust it, run `skillpin edit {source} --confirm-repository`. "
    "The original is now at {url}; follow it with --url.",
    app="If you trust it, edit [the source](/sources?name={source}) and tick “Accept the other repository”. "
    "The original is now at {url}; to follow it, put that into the Address field.",
)
SEE_LATER_SYNC = Remedy(
    command_line="`skillpin sources` shows how that one ended.",
    app="[Sources](/sources) shows how that one ended.",
)
LIST_FOLDERS = Remedy(
    command_line="`skillpin sources {source} --all` lists its folders.",
    app="[Its page](/sources?name={source}) lists its folders.",
)
SHOW_WEBHOOK_ADDRESS = Remedy(
    command_line="`skillpin webhook SOURCE` shows a source's.",
    app="The page of each [source](/sources) shows its own, under Webhook.",
)
SHOW_WEBHOOK_SECRET = Remedy(
    command_line="`skillpin webhook SOURCE` shows the secret.",
    app="The page of the [source](/sources) shows the secret, under Webhook.",
)

# The library

LIST_SKILLS = Remedy(
    command_line="`skillpin skills` lists them.",
    app="See [the library](/skills).",
)
LIST_FILES = Remedy(
    command_line="`skillpin show {skill}` lists its files.",
    app="[Its page](/skills/{skill}) lists its files.",
)
LIST_REVISIONS = Remedy(
    command_line="`skillpin history {skill}` lists them.",
    app="[Its history](/skills/{skill}/history) lists them.",
)
SEE_HISTORY = Remedy(
    command_line="See `skillpin history {skill}`.",
    app="See [its history](/skills/{skill}/history).",
)
SHOW_OWNER = Remedy(
    command_line="`skillpin show SKILL` names its owner.",
    app="The page of each skill in [the library](/skills) names its owner.",
)
IMPORT_AGAIN = Remedy(
    command_line="`skillpin import` brings it back.",
    app="An admin can bring it back with “Import…” on the source's page.",
)
FREE_NAME_OR_IMPORT_AS = Remedy(
    command_line="Free the name, or use `skillpin import --as` to take this one under another.",
    app="Free the name, or use “Import as…” on the source's page to take this one under another.",
)
RENAME_OR_IMPORT_AS = Remedy(
    command_line="Rename one, or use `skillpin import --as` to take this one under another name.",
    app="Rename one, or use “Import as…” on the source's page to take this one under another name.",
)
IMPORT_UNDER_OTHER_NAME = Remedy(
    command_line="Choose another name with --as.",
    app="Type another into the “Name in the library” field.",
)
DELETE_FIRST = Remedy(
    command_line="To use the folder otherwise, first `skillpin delete {skill}`.",
    app="To use the folder otherwise, first delete [that skill](/skills/{skill}).",
)
SAVE_AGAIN = Remedy(
    command_line="Read that change, then save again with it as the base.",
    app="Read that change, then save again.",
)
SAVE_INSTEAD = Remedy(
    command_line="Change it with `skillpin save {skill}`.",
    app="[Edit it](/skills/{skill}/edit) instead.",
)
PATCH_INSTEAD = Remedy(
    command_line="Change it there, or keep an edit on top of it with `skillpin patch {skill}`.",
    app="Change it there, or keep an edit on top of it as [a patch](/skills/{skill}/patch).",
)
RESOLVE_OR_DROP = Remedy(
    command_line="To resolve that, begin with `skillpin patch {skill} --into DIR`. Or drop the patch with --drop.",
    app="[Resolve that, or drop the patch](/skills/{skill}/patch).",
)
DROP_PATCH_FIRST = Remedy(
    command_line="Save it with `skillpin patch {skill} --into DIR` if you want it, and then drop it with --drop.",
    app="[Copy what you want of it, and drop it](/skills/{skill}/patch).",
)
SPLIT_OR_EXPORT = Remedy(
    command_line="Split the skill, or use `skillpin export`.",
    app="Split the skill, or download its files one by one.",
)

# Review

LIST_GROUPS = Remedy(
    command_line="`skillpin updates --groups` lists the groups that wait now.",
    app="See [what waits now](/).",
)
READ_DIFF = Remedy(
    command_line="Read `skillpin diff {skill}`.",
    app="Read [what waits for review](/review/{skill}).",
)
READ_DIFF_AND_ADOPT = Remedy(
    command_line="Read `skillpin diff {skill}` and adopt it first.",
    app="[Review the change](/review/{skill}) and adopt it first.",
)
COMPARE_OR_ADOPT_SUPERSEDED = Remedy(
    command_line="`skillpin diff {skill} --base {digest}` shows what changed since, "
    "and --superseded adopts what you reviewed all the same.",
    app="Read [what changed since](/skills/{skill}/compare?base={digest}).",
)
SHOW_WHOLE_PATCH = Remedy(
    command_line="--full shows it whole.",
    app="Open the file to read all of it.",
)
ACKNOWLEDGE = Remedy(
    command_line="Read the diff, then try again with an acknowledgement (--acknowledge).",
    app="Read the changes, then tick the box that acknowledges the findings and try again.",
)
OVERRIDE = Remedy(
    command_line="An admin can adopt it all the same, with --override and a reason.",
    app="An admin can adopt it all the same, by ticking “Override its checks and cooldown” and giving a reason.",
)
SIGN_OFF = Remedy(
    command_line="Its owners sign with `skillpin sign-off`, or a proposal with `skillpin proposal sign-off`. "
    "An admin can go on without them, with --override and a reason.",
    app="Its owners sign with “Sign off”. An admin can go on without them, by ticking “Override” and giving a reason.",
)
RESTORE_SETTINGS = Remedy(
    command_line="To get its former settings back, give --restore to `skillpin connect` or `skillpin edit SOURCE`.",
    app="To get its former settings back, tick Restore former settings, under More settings in the form.",
)
RELEASE = Remedy(
    command_line="`skillpin release {skill}` ends that.",
    app="It can be released on [its page](/skills/{skill}).",
)
CREATE_CHECK_TOKEN = Remedy(
    command_line="An admin makes one with `skillpin token create --check`.",
    app="An admin makes one on the page of a skill's checks.",
)
LIST_PROPOSALS = Remedy(
    command_line="`skillpin proposal list` lists them.",
    app="See [all proposals](/proposals).",
)
READ_PROPOSAL = Remedy(
    command_line="Read `skillpin proposal show {number}`. "
    "To apply it over that change, give the present pin as the base.",
    app="Read [the proposal](/proposals/{number}) again before you apply it over that change.",
)

# Channels and revocations

LIST_CHANNELS = Remedy(
    command_line="`skillpin channel list` lists them.",
    app="See [all channels](/channels).",
)
SEE_CHANNEL = Remedy(
    command_line="See `skillpin channel show {channel}`.",
    app="See [what it lacks now](/channels/{channel}).",
)
SEE_CHANNEL_HISTORY = Remedy(
    command_line="`skillpin channel history {channel} {skill}` lists those that it had.",
    app="See [those that it had](/channels/{channel}/skills/{skill}).",
)
OVERRIDE_CHANNEL = Remedy(
    command_line="An admin can pin it there all the same, with --override and a reason.",
    app="An admin can pin it there all the same, by ticking “Override” and giving a reason.",
)
LIST_REVOCATIONS = Remedy(
    command_line="`skillpin revocation list` lists them.",
    app="See [all revoked revisions](/revocations).",
)
LIFT_REVOCATION = Remedy(
    command_line="Choose another revision. Only an admin's `skillpin revocation lift` ends that, and no override.",
    app="Choose another revision. Only an admin who [lifts the revocation](/revocations) ends that, and no override.",
)

# Agents and notices

LIST_AGENTS = Remedy(
    command_line="`skillpin agent list` lists them.",
    app="See [all agents](/agents).",
)
LIST_SEATS = Remedy(
    command_line="`skillpin agent seats {agent}` lists those that have some.",
    app="See [the seats that have some](/agents/{agent}/seats).",
)
MAKE_SEAT_TOKEN = Remedy(
    command_line="Make one with `skillpin token create --agent AGENT --seat SEAT`.",
    app="Make one on the page of [an agent](/agents).",
)
DISABLE_FIRST = Remedy(
    command_line="Disable it there first: `skillpin agent disable {agent} {skill}`.",
    app="Disable it there first, beginning with [{agent}](/agents/{agent}).",
)
LIST_DESTINATIONS = Remedy(
    command_line="`skillpin destination list` lists them.",
    app="See [all destinations](/notices).",
)
RETRY_NOTICE = Remedy(
    command_line="`skillpin destination retry` sends it again.",
    app="It can be sent again under [Notices](/notices).",
)

# Running the server. The app cannot do these things, so it says whom to ask.

RESET_EACH_USER = Remedy(
    command_line="Give each a link from `skillpin user reset NAME`.",
    app="Give each a new link, under [Users](/users).",
)
START_SERVER = Remedy(
    command_line="Start `skillpin serve`.",
    app="Ask whoever runs the server to restart it.",
)
START_PROCESS = Remedy(
    command_line="Start `skillpin {role}`.",
    app="Ask whoever runs the server to start a {role}.",
)
START_WORKER_AND_CHECK_REDIS = Remedy(
    command_line="Start `skillpin worker`, and check Redis.",
    app="Ask whoever runs the server to start a worker, and to check Redis.",
)
SEE_JOB = Remedy(
    command_line="`skillpin jobs show {job}` will have the result.",
    app="[The job's page](/jobs/{job}) will have the result.",
)
MIGRATE = Remedy(
    command_line="Run `skillpin migrate`.",
    app="Ask whoever runs the server to migrate it.",
)
ROTATE_KEY = Remedy(
    command_line="Run `skillpin key rotate`.",
    app="Ask whoever runs the server to rotate the key.",
)
SET_NEW_KEY = Remedy(
    command_line="Put the new key there and the present one in SKILLPIN_OLD_SECRET_KEY, "
    "then run `skillpin key rotate` again.",
    app="Ask whoever runs the server to set a new key.",
)
CLEAN = Remedy(
    command_line="`skillpin clean` drops it.",
    app="Ask whoever runs the server to clean the database.",
)
GIVE_BACKUP = Remedy(
    command_line="Give a file as `skillpin backup` wrote it.",
    app="Choose a backup file that has not been unpacked or edited.",
)

ALL = tuple(value for value in list(globals().values()) if isinstance(value, Remedy))


def split_message(message: str) -> tuple[str, Remedy | None]:
    """Split a message that was kept as text into its cause and the remedy that ends it, if one does."""
    for remedy in ALL:
        if found := _ending_pattern(remedy.command_line).search(message):
            return message[: found.start()].rstrip(), remedy.about(**found.groupdict())
    return message, None


@cache
def _ending_pattern(wording: str) -> re.Pattern[str]:
    """Build the pattern that finds `wording` at the end of a message, with a group for each placeholder."""
    pattern = re.escape(wording)
    for name in set(re.findall(r"\{(\w+)\}", wording)):
        placeholder = re.escape(f"{{{name}}}")
        pattern = pattern.replace(placeholder, f"(?P<{name}>[^`]{{1,500}})", 1)
        pattern = pattern.replace(placeholder, f"(?P={name})")
    return re.compile(pattern + r"\Z")
