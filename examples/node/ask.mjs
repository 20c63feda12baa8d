// node examples/node/ask.mjs QUESTION; connects by libpq's variables (PGHOST, PGDATABASE, ...).
import pg from "pg";

const client = new pg.Client();
await client.connect();
const { rows } = await client.query("SELECT grasp_prune($1) AS answer", [process.argv[2]]);
await client.end();

const { tables, joins } = rows[0].answer;
for (const table of tables) console.log(table.name, table.columns.map((column) => column.name));
for (const join of joins) console.log(join.condition);
