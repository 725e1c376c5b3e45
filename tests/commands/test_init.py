from in_process import answer


def test_a_refused_path_is_not_blamed_on_a_config_that_was_never_written(home):
    before = home.config.read_text()
    assert "nothing was written" in answer("init", home.path, exit=2)["error"]
    assert home.config.read_text() == before

    home.config.unlink()
    error = answer("init", home.path, exit=2)["error"]
    assert "nothing was written" in error
    assert "would be recorded as part of the source" in error
    assert not home.config.exists()


def test_a_fault_that_was_there_before_is_the_configs(home):
    home.configure("pth = 1")
    assert answer("init", exit=2)["error"].startswith("the config ")


def test_a_shared_branch_is_named_by_the_config_even_before_it_has_a_source(home):
    home.config.write_text('name = "attic"\n')
    home.write({"a.md": "one\n"})
    answer("init", home.bot, "--mirror", home.mirror, "--shared")
    assert 'branch = "hosts/attic"' in home.config.read_text()
