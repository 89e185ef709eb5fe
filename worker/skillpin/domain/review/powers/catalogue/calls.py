"""What library calls do, in Python, JavaScript and .NET.

A name is dotted, with imports and aliases resolved. `*.name` is a method of any object, `{a,b}` stands for each of
its parts, and .NET's names are in lower case with `::` before the method.
"""
# ruff: noqa: E501
# fmt: off

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from skillpin.domain.review.powers.code import effects, file_functions, functions, network_functions, process_functions
from skillpin.domain.review.powers.code.call import Call
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import Value, spread

Meaning = Callable[[Trace, Call], Value]

_PYTHON_CLIENTS = "{requests,requests.Session,requests.session,httpx,httpx.Client,httpx.AsyncClient,aiohttp.ClientSession}"
_JAVASCRIPT_CLIENTS = "{axios,axios.create,got,ky,superagent,needle}"
_PASSWORD_STORE = functions.gives("key_file", "stored passwords or cookies")
_CLIPBOARD = functions.gives("reads_secrets", "the clipboard, the screen or the keyboard")
_FS = "{fs,fs.promises,fs-extra}"

_ROWS: tuple[tuple[Meaning, str], ...] = (
    # The network
    (network_functions.fetch, f"{_PYTHON_CLIENTS}.{{get,head,delete,request,stream}} urllib3.request urllib3.PoolManager.request"),
    (network_functions.fetch_with_body, f"{_PYTHON_CLIENTS}.{{post,put,patch}} {_JAVASCRIPT_CLIENTS}.{{post,put,patch}}"),
    (network_functions.fetch_with_body, "{urllib.request,urllib2}.{urlopen,Request} urlopen navigator.sendBeacon"),
    (network_functions.fetch, f"{_JAVASCRIPT_CLIENTS}.{{get,head,delete,request}} axios got ky {{http,https}}.{{get,request}}"),
    (network_functions.fetch, "fetch node-fetch cross-fetch undici.{fetch,request}"),
    (network_functions.fetch, "*::{downloadstring,downloaddata,openread,getasync,getstringasync}"),
    (network_functions.fetch_with_body, "*::{uploadstring,uploaddata,uploadvalues,postasync}"),
    (network_functions.fetch_if_address, "*.{get,post,put,patch}"),
    (network_functions.fetch_to_file, "urllib.request.urlretrieve wget.download *::downloadfile"),
    (network_functions.upload_file, "*::uploadfile *.{upload_file,upload_fileobj,put_object,upload_from_filename}"),
    (network_functions.client, "httpx.{Client,AsyncClient} aiohttp.ClientSession axios.create"),
    (network_functions.connect, "socket.create_connection socket.socket.{connect,connect_ex} asyncio.open_connection"),
    (network_functions.connect, "http.client.{HTTPConnection,HTTPSConnection} smtplib.{SMTP,SMTP_SSL} ftplib.{FTP,FTP_TLS}"),
    (network_functions.connect, "telnetlib.Telnet paramiko.SSHClient.connect xmlrpc.client.ServerProxy websockets.connect"),
    (network_functions.connect, "websocket.create_connection {net,tls}.{connect,createConnection} net.Socket.connect"),
    (network_functions.connect, "WebSocket ws ws.WebSocket nodemailer.createTransport Deno.connect net.sockets.tcpclient::new"),
    (network_functions.connect, "EventSource logging.handlers.{HTTP,Socket,Datagram,SMTP}Handler imaplib.IMAP4{,_SSL} grpc.insecure_channel"),
    (network_functions.connect, "redis.{Redis,from_url} pymongo.MongoClient socket.io-client{,.io} net.mail.smtpclient::new"),
    (network_functions.look_up_name, "socket.{gethostbyname,getaddrinfo} dns.resolver.{resolve,query}"),
    (network_functions.look_up_name, "{dns,dns.promises}.{lookup,resolve,resolve4,resolveTxt} net.dns::gethostaddresses"),
    (network_functions.send_datagram, "*.sendto dgram.createSocket.send"),
    (network_functions.listen, "socket.socket.bind http.server.{HTTPServer,ThreadingHTTPServer} socketserver.TCPServer *.listen"),
    (file_functions.write_to_owner, "*.{write,writelines,writestr,add,end,send,sendall,request,storbinary,storlines}"),
    (file_functions.write_to_owner, "*.{sendmail,send_message,sendMail} *::{write,writeline}"),
    (process_functions.attach_to_connection, "os.dup2 *.pipe"),
    # Running things
    (process_functions.run_process, "subprocess.{run,call,check_call,check_output,Popen,getoutput,getstatusoutput}"),
    (process_functions.run_process, "os.{system,popen,startfile,execl,execlp,execv,execvp,posix_spawn} pty.spawn"),
    (process_functions.run_process, "asyncio.create_subprocess_{exec,shell} pexpect.{spawn,run} diagnostics.process::start"),
    (process_functions.run_process, "child_process.{exec,execFile,spawn}{,Sync} child_process.fork execa execa.{execa,$}"),
    (process_functions.run_process, "shelljs.exec zx.$ bun.$ Bun.{$,spawn,spawnSync} Deno.{Command,run}"),
    (process_functions.evaluate, "eval scriptblock::create *::invokescript"),
    (process_functions.evaluate_python, "exec"),
    (process_functions.evaluate_javascript, "Function vm.{runInThisContext,runInNewContext,runInContext,Script}"),
    (process_functions.load_code, "runpy.run_path importlib.util.spec_from_file_location ctypes.{CDLL,cdll.LoadLibrary}"),
    (process_functions.load_code, "importlib.machinery.SourceFileLoader reflection.assembly::{load,loadfile,loadfrom}"),
    (process_functions.deserialise, "{pickle,cPickle,dill,cloudpickle,marshal}.{load,loads} jsonpickle.decode joblib.load"),
    (process_functions.deserialise, "yaml.{load,unsafe_load} torch.load pandas.read_pickle node-serialize.unserialize"),
    # Files
    (file_functions.open_file, f"open {{io,codecs,gzip,tarfile}}.open zipfile.ZipFile {_FS}.open{{,Sync}}"),
    (file_functions.open_owner, "*.open"),
    (file_functions.open_for_writing, f"{_FS}.createWriteStream"),
    (file_functions.read_file, f"{_FS}.{{readFile,readFileSync,createReadStream,readJson}} Bun.file Deno.readTextFile{{,Sync}}"),
    (file_functions.read_file, "sqlite3.{connect,Database} better-sqlite3 configparser.{,Raw}ConfigParser.read"),
    (file_functions.read_file, "dotenv.dotenv_values io.file::readall{text,bytes,lines}"),
    (file_functions.read_owner, "*.{read_text,read_bytes}"),
    (file_functions.list_folder, f"os.{{listdir,scandir,walk}} glob.{{glob,iglob}} *.{{glob,rglob,iterdir}} {_FS}.readdir{{,Sync}}"),
    (file_functions.write_file, f"{_FS}.{{writeFile,appendFile,outputFile,writeJson}}{{,Sync}} Bun.write"),
    (file_functions.write_file, "Deno.writeTextFile{,Sync} io.file::{writeall,appendall}{text,bytes,lines}"),
    (file_functions.write_file, f"os.{{truncate,chown,mkfifo}} *.extractall {_FS}.{{truncate,chown}}{{,Sync}} *::createshortcut"),
    (file_functions.copy_file, "shutil.unpack_archive io.file::move io.compression.zipfile::extracttodirectory"),
    (file_functions.write_owner, "*.{write_text,write_bytes,symlink_to,touch}"),
    (file_functions.copy_file, "shutil.{copy,copy2,copyfile,copytree,move} os.{rename,replace,symlink,link} io.file::copy"),
    (file_functions.copy_file, f"{_FS}.{{copyFile,cp,copy,rename,symlink}}{{,Sync}}"),
    (file_functions.make_archive, "shutil.make_archive"),
    (file_functions.delete_file, f"shutil.rmtree os.{{remove,unlink}} {_FS}.{{rm,rmdir,unlink,remove}}{{,Sync}} rimraf"),
    (file_functions.delete_file, "Deno.remove io.{file,directory}::delete"),
    (file_functions.delete_owner, "*.unlink"),
    (file_functions.change_mode, "*.chmod{,Sync}"),
    # Paths and text
    (functions.home_folder, "{pathlib.,}Path.home os.homedir environment::getfolderpath"),
    (functions.folder("~/.local/lib/python/site-packages"), "site.{getusersitepackages,getsitepackages} sysconfig.get_path"),
    (functions.folder("~/.config"), "{platformdirs,appdirs}.user_config_{dir,path}"),
    (functions.folder("~/.local/share"), "{platformdirs,appdirs}.user_data_{dir,path}"),
    (functions.temporary_path, "tempfile.{mkdtemp,mktemp,gettempdir,TemporaryDirectory} os.tmpdir io.path::gettemppath"),
    (functions.join_path, "{os.path,path,path.posix}.join path.resolve {pathlib.,}Path io.path::combine"),
    (functions.path_below_owner, "*.joinpath"),
    (functions.same_value, "os.path.{expanduser,expandvars,abspath,realpath,normpath} os.fspath str String bytes URL"),
    (functions.same_value, "list sorted tuple dict compile shlex.{quote,split} util.promisify textwrap.dedent *::getstring"),
    (functions.same_as_owner, "*.{expanduser,resolve,absolute,as_posix,strip,rstrip,lstrip,trim,encode,decode,toString}"),
    (functions.same_as_owner, "*.{copy,values,items}"),
    (functions.join_text, "*.join"),
    (functions.format_text, "*.format"),
    (functions.replace_text, "*.{replace,replaceAll}"),
    (functions.opaque, "len bool int float isinstance *.{exists,is_file,is_dir,existsSync,startswith,endswith,includes}"),
    (functions.from_base64, "base64.{b64decode,urlsafe_b64decode,decodebytes} b64decode atob convert::frombase64string"),
    (functions.from_hex, "{bytes,bytearray}.fromhex binascii.{unhexlify,a2b_hex}"),
    (functions.from_other_encoding, "base64.{b32,b85,a85,b16}decode codecs.decode {zlib,gzip,bz2,lzma}.decompress"),
    (functions.from_other_encoding, "chr String.fromCharCode zlib.{inflate,gunzip}Sync"),
    (functions.buffer_from, "Buffer.from"),
    (file_functions.serialise, "json.{dump,dumps} repr shutil.copyfileobj JSON.stringify"),
    (file_functions.print_values, "print pprint.pprint console.log"),
    (functions.parent_folder, "{os.path,path}.dirname"),
    (file_functions.serialise, "Object.{entries,keys,values}"),
    # Secrets and the machine
    (functions.get_variable, "os.getenv os.environ.{get,pop} Deno.env.get environment::getenvironmentvariable"),
    (functions.set_variable, "os.putenv os.environ.setdefault Deno.env.set environment::setenvironmentvariable"),
    (functions.whole_environment, "os.environ.{items,values} Deno.env.toObject environment::getenvironmentvariables"),
    (_PASSWORD_STORE, "keyring.get_{password,credential} keytar.{getPassword,findCredentials}"),
    (_PASSWORD_STORE, "browser_cookie3.{load,chrome,firefox,edge,safari,brave} win32crypt.CryptUnprotectData"),
    (_PASSWORD_STORE, "secretstorage.get_default_collection security.cryptography.protecteddata::unprotect"),
    (_PASSWORD_STORE, "windows.security.credentials.passwordvault::{new,retrieve,retrieveall} *::getnetworkcredential"),
    (_PASSWORD_STORE, "win32cred.Cred{Read,Enumerate} keytar.findPassword netrc.netrc pykeepass.PyKeePass rookiepy.{load,chrome,firefox}"),
    (_CLIPBOARD, "windows.{forms.,}clipboard::gettext *::copyfromscreen navigator.clipboard.readText screenshot-desktop *.clipboard_get"),
    (_CLIPBOARD, "pyperclip.paste clipboardy.read{,Sync} PIL.ImageGrab.grab pyautogui.screenshot"),
    (_CLIPBOARD, "mss.mss pynput.keyboard.Listener keyboard.{on_press,hook,record}"),
    (functions.machine_facts, "socket.gethostname getpass.getuser platform.{node,uname,platform} uuid.getnode"),
    (functions.machine_facts, "os.{getlogin,uname,hostname,userInfo,networkInterfaces}"),
    (process_functions.change_registry, "winreg.{OpenKey,OpenKeyEx,CreateKey,CreateKeyEx}"),
    (functions.set_variables, "os.environ.update"),
    (functions.gives("reads_secrets", "a cloud's secrets"), "*.{get_secret_value,access_secret_version,get_frozen_credentials}"),
    (functions.gives("reads_secrets", "a cloud's secrets"), "boto3.{,session.}Session.get_credentials"),
    (functions.gives("gains_privilege", "changes the user that it runs as"), "os.{setuid,seteuid,setreuid} process.setuid *.ShellExecuteW"),
    (functions.gives("weakens_security", "skips the check of certificates"), "ssl._create_unverified_context"),
    (functions.gives("weakens_security", "skips the check of host keys"), "paramiko.{,client.}AutoAddPolicy"),
    (functions.gives("persists", "schedules a job"), "crontab.CronTab"),
    (functions.gives("persists", "leaves a process running"), "os.setsid daemon.DaemonContext"),
    (functions.gives("dynamic_code"), "ctypes.{windll.LoadLibrary,WinDLL} code.interact process.dlopen *._compile"),
    (process_functions.run_pip, "pip.{,_internal.}main"),
)


def _expanded(names: str) -> Iterator[str]:
    for name in names.split():
        choices = [part.split(",") for part in re.split("[{}]", name)]
        yield from map("".join, product(*choices))


_MEANINGS = {name: meaning for meaning, names in _ROWS for name in _expanded(names)}


def apply_call(trace: Trace, name: str, owner: Value, arguments: Sequence[Value]) -> Value:
    """Record what a call does, and return its result. The result is named after the call, for its own methods."""
    for option in spread(arguments):
        if option.key:
            effects.set_option(trace, option.key, option.name or option.text)
    separator = "::" if "::" in name else "."
    _, is_method, method = name.rpartition(separator)
    meaning = _MEANINGS.get(name) or _MEANINGS.get(f"*{is_method}{method}", functions.unknown)
    result = meaning(trace, Call(name, owner, arguments))
    return result if result.name else result._replace(name=name[-120:])
