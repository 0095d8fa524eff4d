import pytest

from riverceval.rules.syntax import Language, language_of

PATHS = {
    Language.JAVASCRIPT: ["src/app.environment.ts", "config.env.ts", ".env.js", ".env/a.js", "x.py/a.js", "APP.TS"],
    Language.PYTHON: ["a.py", "A.PY", "lib.js/a.pyi", "dockerfile.py"],
    Language.GO: ["Dockerfile.go", "profile.go"],
    Language.SHELL_LIKE: [
        *(".env", ".env.local", "prod.env", "app.env.example", ".npmrc", "nginx.conf", "ci.YML"),
        *("Dockerfile", "Dockerfile.dev", "Dockerfile-dev", "api.Dockerfile", "src/Makefile"),
    ],
    Language.C_LIKE: ["user.profile", "app.environment", "Config.env.java", "py.zig"],
    Language.MIXED: ["profile", "x.py/run", ".env/activate", "py", ".env-local", "Jenkinsfile", "main.tf"],
}


@pytest.mark.parametrize(("path", "language"), [(path, key) for key, paths in PATHS.items() for path in paths])
def test_the_files_own_name_and_extension_decide(path, language):
    assert language_of(path) is language
