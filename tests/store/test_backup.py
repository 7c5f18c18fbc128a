import shutil


def test_a_backup_of_a_running_daemon_restores_every_decision_and_output(solr_library, books, cli):
    library, backup = solr_library, solr_library.folder / "backups" / "monday.sqlite"
    library.put(books[1:])
    with library.daemon():
        library.await_log("cycle done")
        accepted = library.decide(books[1].id, finish=True)
        assert cli("--config", library.config_path, "backup", backup).exit_code == 0
        refusal = cli("--config", library.config_path, "restore", backup)
        assert (refusal.exit_code, "is running" in refusal.stderr) == (1, True)
    library.cycle()
    at_the_backup = library.consistent()
    assert at_the_backup[books[1].id] == [accepted]
    assert [path.name for path in backup.parent.iterdir()] == [backup.name]
    assert backup.stat().st_mode & 0o077 == 0

    library.decide(books[2].id, finish=True)
    library.put(books[:1])
    library.cycle()
    library.delete(books[:1])
    library.config.store_path.write_bytes(b"ruined")
    assert cli("--config", library.config_path, "restore", backup).exit_code == 0
    assert [path.read_bytes() for path in library.config.state.glob("*.replaced-*")] == [b"ruined"]
    assert library.cycle().enriched == 0
    assert library.consistent() == at_the_backup

    shutil.rmtree(library.config.staging.path)
    library.config.solr.map_file.unlink()
    library.solr.empty("proposals")
    library.cycle()
    assert library.consistent() == at_the_backup


def test_backup_and_restore_write_over_nothing_else(library, books, cli):
    def fails(*command):
        result = cli("--config", library.config_path, *command)
        assert result.exit_code == 1
        return result.stderr

    assert "no store yet" in fails("backup", library.folder / "copy")
    library.put(books[:2])
    library.cycle()
    settings = library.config_path.read_bytes()
    assert "the store itself" in fails("backup", library.config.store_path)
    assert "is not a backup" in fails("backup", library.config_path)
    assert "is not a backup" in fails("restore", library.config_path)
    (library.folder / "empty").touch()
    assert "is not a backup" in fails("restore", library.folder / "empty")
    assert library.config_path.read_bytes() == settings
    assert len(library.consistent()) == 2
