-- Format version 1, continued: what the review page needs.

CREATE TABLE users (
    name TEXT PRIMARY KEY,
    password_hash TEXT NOT NULL
);

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    expires INTEGER NOT NULL
);

-- Signs the session cookie.
CREATE TABLE cookie_key (key BLOB NOT NULL);

-- One stroke, which is undone as one. No row is ever deleted.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,                     -- see actions.py
    who TEXT NOT NULL,
    made INTEGER NOT NULL,
    subject INTEGER,                        -- the book or label, or the probability in per cent
    decisions INTEGER NOT NULL DEFAULT 0,
    undone_by TEXT,
    undone INTEGER
);

-- Every decision ever made. `decisions` holds the latest of each book and label whose action stands.
CREATE TABLE decision_log (
    book INTEGER NOT NULL,
    label INTEGER NOT NULL,
    action INTEGER NOT NULL REFERENCES actions,
    decision TEXT NOT NULL,
    score REAL,
    model TEXT,
    PRIMARY KEY (book, label, action)
) WITHOUT ROWID;

-- A book is `finished` while an action that finished it stands.
CREATE TABLE action_books (
    action INTEGER NOT NULL REFERENCES actions,
    book INTEGER NOT NULL REFERENCES books,
    finishes INTEGER NOT NULL,
    package INTEGER NOT NULL,               -- the book's at that time, under which its grades are counted
    PRIMARY KEY (book, action)
) WITHOUT ROWID;
CREATE INDEX action_books_by_action ON action_books (action);

-- Running sums over `decisions`, so that statistics take no longer as decisions pile up. See tallies.py.
CREATE TABLE score_tallies (
    target TEXT, manner TEXT, percent INTEGER, decision TEXT,
    decisions INTEGER NOT NULL,
    PRIMARY KEY (target, manner, percent, decision)
) WITHOUT ROWID;

CREATE TABLE label_tallies (
    label INTEGER PRIMARY KEY,
    graded INTEGER NOT NULL, accepted INTEGER NOT NULL, too_broad INTEGER NOT NULL, expected REAL NOT NULL
);

CREATE TABLE grade_tallies (
    package INTEGER, model TEXT, target TEXT,
    books INTEGER NOT NULL, with_g1 INTEGER NOT NULL, with_g1_or_g2 INTEGER NOT NULL,
    graded INTEGER NOT NULL, g1 INTEGER NOT NULL, g2 INTEGER NOT NULL,
    PRIMARY KEY (package, model, target)
) WITHOUT ROWID;

CREATE TABLE day_tallies (
    day INTEGER PRIMARY KEY,                -- since 1970, in UTC
    books INTEGER NOT NULL
);

-- Each holds the queue's order and all its filters, so that no filter has to visit the books themselves.
CREATE INDEX books_in_queue ON books (status, quality DESC, id, package, topic_group, notation, state)
WHERE state = 'open';
CREATE INDEX books_in_package_queue ON books (package, status, quality DESC, id, topic_group, notation, state)
WHERE state = 'open';

-- The few proposals that bulk actions look at. A query must repeat this bound word for word.
CREATE INDEX likely_proposals ON proposals (book, score) WHERE score >= 0.3;

-- The queue's word search. Contents and abstracts are left out: indexing them would slow the daemon down.
CREATE VIRTUAL TABLE book_words USING fts5(words, columnsize = 0, tokenize = 'unicode61 remove_diacritics 2');

CREATE VIEW searched_words AS
SELECT book, replace(
    json_extract(record, '$.id', '$.title', '$.authors', '$.series', '$.keywords', '$.isbn'), ',null', ''
) AS words FROM details;

CREATE TRIGGER words_of_a_new_book AFTER INSERT ON details BEGIN
    INSERT INTO book_words (rowid, words) SELECT book, words FROM searched_words WHERE book = new.book;
END;

CREATE TRIGGER words_of_a_changed_book AFTER UPDATE OF record ON details WHEN new.record != old.record BEGIN
    UPDATE book_words SET words = (SELECT words FROM searched_words WHERE book = new.book) WHERE rowid = new.book;
END;
