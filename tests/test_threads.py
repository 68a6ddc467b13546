import sysconfig

from .support import ROOT, run_python


def test_threads_decode_right_while_another_adds_tokens_and_the_gil_stays_as_built():
    script = (
        "import runpy, sys; sys.setswitchinterval(1e-4); runpy.run_module('tests.threads_worker', run_name='__main__')"
    )
    printed = run_python(script, cwd=ROOT).stdout
    assert printed.split()[-1] == ("off" if sysconfig.get_config_var("Py_GIL_DISABLED") else "on")
