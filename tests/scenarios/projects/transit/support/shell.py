import subprocess
import sys

from support.files import ROOT


def transit(*words: str) -> tuple[int, str]:
    command = [sys.executable, "-m", "transit", *words]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr
