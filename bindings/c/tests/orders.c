/* Queries the sample orders from C. Run it from the root of the repository. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arrow.h"
#include "striate.h"

#define CHECK(condition)                                                                    \
  do {                                                                                      \
    if (!(condition)) {                                                                     \
      fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, striate_last_error());    \
      exit(1);                                                                              \
    }                                                                                       \
  } while (0)

/* Runs a query that has no parameters. The result outlives its plan. */
static struct ArrowArrayStream run(const StriateCatalog *catalog, const char *sql) {
  struct ArrowArrayStream rows;
  StriatePlan *plan = striate_prepare(catalog, sql, 0);
  CHECK(plan && striate_run(plan, NULL, 0, &rows));
  striate_plan_free(plan);
  return rows;
}

/* Reads a result of one BIGINT column with no NULLs, and adds it up. */
static int64_t total(struct ArrowArrayStream rows) {
  struct ArrowSchema schema;
  CHECK(rows.get_schema(&rows, &schema) == 0);
  CHECK(schema.n_children == 1 && strcmp(schema.children[0]->format, "l") == 0);
  schema.release(&schema);

  int64_t sum = 0;
  for (;;) {
    struct ArrowArray batch;
    CHECK(rows.get_next(&rows, &batch) == 0);
    if (!batch.release) break;
    const struct ArrowArray *column = batch.children[0];
    const int64_t *values = column->buffers[1];
    for (int64_t row = 0; row < batch.length; row++) sum += values[column->offset + row];
    batch.release(&batch);
  }
  rows.release(&rows);
  return sum;
}

static bool failed_with(const char *cause) { return strstr(striate_last_error(), cause) != NULL; }

int main(void) {
  StriateCatalog *catalog = striate_catalog_new(2, 64 << 20);
  CHECK(striate_add_files(catalog, "orders", "samples/orders.parquet"));
  CHECK(total(run(catalog, "SELECT id FROM orders")) == 15);
  CHECK(total(run(catalog, "SELECT SUM(item.qty) FROM orders")) == 14);

  /* One plan, with several values. */
  struct ArrowArrayStream rows;
  StriatePlan *plan = striate_prepare(catalog, "SELECT id FROM orders WHERE id > $1::BIGINT", 1);
  const char *values[] = {"3", "4", NULL};
  CHECK(striate_run(plan, &values[0], 1, &rows) && total(rows) == 9);
  CHECK(striate_run(plan, &values[1], 1, &rows) && total(rows) == 5);
  CHECK(striate_run(plan, &values[2], 1, &rows) && total(rows) == 0);

  /* Nested records come in through a stream, as they go out. */
  rows = run(catalog, "SELECT * FROM orders");
  CHECK(striate_add_stream(catalog, "kept", &rows, true) && !rows.release);
  CHECK(total(run(catalog, "SELECT SUM(item.qty) FROM kept")) == 14);
  CHECK(total(run(catalog, "SELECT id FROM kept")) == 15);
  rows = run(catalog, "SELECT id FROM orders");
  CHECK(striate_add_stream(catalog, "once", &rows, false));
  CHECK(total(run(catalog, "SELECT 2 * id FROM once")) == 30);

  CHECK(!striate_prepare(catalog, "SELECT item.qtx FROM orders", 0) && failed_with("qtx"));
  CHECK(!striate_prepare(NULL, "SELECT 1", 0) && failed_with("catalog is NULL"));
  CHECK(!striate_prepare(catalog, "SELECT '\xff'", 0) && failed_with("not UTF-8"));
  CHECK(!striate_add_files(catalog, "t", "samples/missing.parquet") && failed_with("missing.parquet"));
  CHECK(!striate_run(plan, NULL, 0, &rows) && failed_with("$1 has no value"));
  CHECK(!striate_run(plan, values, 1, NULL) && failed_with("out is NULL"));

  /* A bad value is found as the result is read. */
  struct ArrowArray batch;
  rows = run(catalog, "SELECT 9223372036854775807 + id FROM orders");
  CHECK(rows.get_next(&rows, &batch) != 0 && strstr(rows.get_last_error(&rows), "overflow"));
  rows.release(&rows);

  striate_plan_free(plan);
  striate_catalog_free(catalog);
  striate_catalog_free(NULL);
  puts("ok");
  return 0;
}
