-- Format 1. Every later release must open this, so change it only with a new version and a migration.
-- `files` and `sources` are the record, and `relations` says what to derive. mirlog can rebuild all else from those.
-- SQLite keeps the comments inside each statement, so they are the user's reference too.

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,           -- As it was given to mirlog.
    location TEXT NOT NULL UNIQUE,       -- The absolute path, by which it is recognized again.
    sha256 TEXT NOT NULL,                -- Of its content.
    language TEXT NOT NULL,              -- mir or ll.
    mcpu TEXT NOT NULL,                  -- The options that it was read with.
    mattr TEXT NOT NULL,
    mtriple TEXT NOT NULL,
    functions INTEGER NOT NULL,          -- How many it has of each.
    blocks INTEGER NOT NULL,
    instructions INTEGER NOT NULL,
    operands INTEGER NOT NULL,
    first_function INTEGER NOT NULL,     -- Their ids count up from these, in layout order.
    first_block INTEGER NOT NULL,
    first_instruction INTEGER NOT NULL,
    first_operand INTEGER NOT NULL,
    made_by TEXT NOT NULL                -- A digest of the mirlog that made its rows.
);

CREATE TABLE sources (
    file_id INTEGER PRIMARY KEY REFERENCES files (id),
    name BLOB NOT NULL,                  -- The bytes of files.path, which may not be UTF-8.
    size INTEGER NOT NULL,
    data BLOB NOT NULL                   -- The content, compressed with zlib.
);

CREATE TABLE functions (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files (id),
    name TEXT NOT NULL,
    line INTEGER NOT NULL,
    architecture TEXT NOT NULL,
    cpu TEXT NOT NULL,
    has_all_edges INTEGER NOT NULL       -- 0 if a block lists no successors, and no target table tells them.
);
CREATE INDEX functions_by_file ON functions (file_id);
CREATE INDEX functions_by_name ON functions (name);

CREATE TABLE blocks (
    id INTEGER PRIMARY KEY,
    function_id INTEGER NOT NULL REFERENCES functions (id),
    position INTEGER NOT NULL,           -- In the layout, from 0.
    name TEXT NOT NULL,                  -- bb.3 or %exit.
    line INTEGER NOT NULL
);
CREATE INDEX blocks_by_function ON blocks (function_id);

CREATE TABLE edges (
    from_id INTEGER NOT NULL REFERENCES blocks (id),
    position INTEGER NOT NULL,           -- Among the successors, from 0.
    to_id INTEGER NOT NULL REFERENCES blocks (id),
    probability REAL NOT NULL,           -- From 0 to 1.
    PRIMARY KEY (from_id, position)
) WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges (to_id);

CREATE TABLE instructions (
    id INTEGER PRIMARY KEY,
    block_id INTEGER NOT NULL REFERENCES blocks (id),
    position INTEGER NOT NULL,           -- In the block, from 0.
    opcode TEXT NOT NULL,
    line INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX instructions_by_block ON instructions (block_id);
CREATE INDEX instructions_by_opcode ON instructions (opcode);

CREATE TABLE operands (
    id INTEGER PRIMARY KEY,
    instruction_id INTEGER NOT NULL REFERENCES instructions (id),
    function_id INTEGER NOT NULL REFERENCES functions (id),
    position INTEGER NOT NULL,           -- From 0, the results first.
    kind TEXT NOT NULL,                  -- physical, virtual, imm, block, mask or other.
    text TEXT NOT NULL,                  -- Without flags, sub-register or class.
    flags TEXT NOT NULL,                 -- Such as 'implicit def dead'.
    register TEXT,                       -- As rules see it: in wave32, an implicit $vcc is $vcc_lo.
    sub_register TEXT,
    is_def INTEGER NOT NULL,
    immediate INTEGER,
    block_id INTEGER REFERENCES blocks (id)
);
CREATE INDEX operands_by_instruction ON operands (instruction_id);
CREATE INDEX operands_by_register ON operands (register, function_id) WHERE register IS NOT NULL;
CREATE INDEX operands_by_block ON operands (block_id) WHERE block_id IS NOT NULL;

CREATE TABLE relations (
    name TEXT PRIMARY KEY,               -- Its rows are in rel_NAME, and readable in rel_NAME_view.
    rules TEXT NOT NULL,                 -- JSON: the rule files; shipped ones from the top of the library.
    texts TEXT NOT NULL,                 -- JSON: the text of the user's files, imports too, by path.
    settings TEXT NOT NULL,              -- JSON: the values of parameters.
    made_by TEXT NOT NULL,               -- A digest of the mirlog and the rules that made its rows.
    complete INTEGER NOT NULL            -- While this is 0 the table is empty, and `mirlog db add` fills it.
);

CREATE TABLE cache (
    relation TEXT NOT NULL,              -- What `mirlog query` reads. Only the mirlog in files.made_by uses it.
    file_id INTEGER NOT NULL REFERENCES files (id),
    data BLOB NOT NULL,
    UNIQUE (file_id, relation)
);

CREATE VIEW defs AS
SELECT id AS operand_id, instruction_id, function_id, register FROM operands WHERE register IS NOT NULL AND is_def;

CREATE VIEW uses AS
SELECT id AS operand_id, instruction_id, function_id, register FROM operands WHERE register IS NOT NULL AND NOT is_def;

CREATE VIEW functions_view AS
SELECT f.id, files.path AS file, f.line, '@' || f.name AS name, f.name AS function, f.architecture, f.cpu
FROM functions f JOIN files ON files.id = f.file_id;

CREATE VIEW blocks_view AS
SELECT b.id, f.file, b.line, f.name || ':' || b.name AS name, f.function, b.name AS block, f.cpu, b.function_id
FROM blocks b JOIN functions_view f ON f.id = b.function_id;

CREATE VIEW edges_view AS
SELECT a.file, a.line, a.function, a.block AS from_block, b.name AS to_block, e.probability, e.from_id, e.to_id
FROM edges e JOIN blocks_view a ON a.id = e.from_id JOIN blocks b ON b.id = e.to_id;

CREATE VIEW instructions_view AS
SELECT i.id, b.file, i.line, b.name || ':' || i.position AS name, b.function, b.block, i.opcode, i.text, b.cpu,
       i.block_id, b.function_id
FROM instructions i JOIN blocks_view b ON b.id = i.block_id;

CREATE VIEW operands_view AS
SELECT x.id, i.file, i.line, i.name || ':' || x.position AS name, i.function, i.opcode, x.position, x.kind, x.text,
       x.flags, x.register, x.is_def, x.immediate, x.instruction_id
FROM operands x JOIN instructions_view i ON i.id = x.instruction_id;

CREATE VIEW defs_view AS
SELECT i.file, i.line, i.function, d.register, i.opcode, i.text, d.instruction_id, d.function_id
FROM defs d JOIN instructions_view i ON i.id = d.instruction_id;

CREATE VIEW uses_view AS
SELECT i.file, i.line, i.function, u.register, i.opcode, i.text, u.instruction_id, u.function_id
FROM uses u JOIN instructions_view i ON i.id = u.instruction_id;
