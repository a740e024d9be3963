SECRET = "made-up-value-from-a-dotenv-file"


def test_a_dotenv_value_in_a_test_id_or_a_long_skip_reason_is_not_stored(project):
    project.write(
        {
            ".gitignore": ".env\n__pycache__/\n",
            ".env": f"FEED={SECRET}\n",
            "tests/test_feed.py": """
                import pathlib
                import pytest

                FEED = pathlib.Path(".env").read_text().strip().partition("=")[2]

                @pytest.mark.parametrize("feed", [FEED])
                def test_feed(feed):
                    assert not feed

                def test_down():
                    pytest.skip("x" * 280 + " " + FEED)
            """,
        }
    )
    project.gate().assert_blocked("test-failed")
    stored = b"".join(f.read_bytes() for f in project.root.glob(".reflexion/**/*") if f.is_file())
    assert SECRET[:15].encode() not in stored


def test_ids_that_read_alike_once_masked_are_counted_apart(project):
    tokens = [f"ghp_{letter * 36}" for letter in "abc"]
    test = f"@pytest.mark.parametrize('t', {tokens})\ndef test_token(t):\n    assert len(t) == 40\n"
    project.write({"tests/test_tokens.py": f"import pytest\n{test}"})
    assert project.gate().bundle["tests"]["counts"] == {"passed": 5}
