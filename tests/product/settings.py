"""The product's settings, with its data in a folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["SITEMONITOR_DATA"] = _folder = tempfile.mkdtemp(prefix="sitemonitor-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in ("DATABASE_URL", "REDIS_URL", "SITEMONITOR_URL"):
    os.environ.pop(_name, None)

from sitemonitor.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_USE_FINDERS = WHITENOISE_AUTOREFRESH = True
