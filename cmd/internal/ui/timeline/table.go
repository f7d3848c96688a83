package timeline

// Table is a compact JSON encoding of many records: the column names once, followed by an array for each row.
type Table struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
	// Dictionaries holds the distinct values of each dictionary-encoded column, by column name. A cell in such a column
	// is an index into its dictionary.
	Dictionaries map[string][]string `json:"words"`

	dictionaryIndexes map[dictionaryKey]int
}

type dictionaryKey struct {
	column string
	value  internedString
}

// internedString is a cell that many rows share, and that addRow therefore dictionary-encodes.
type internedString string

func newTable(columns ...string) *Table {
	return &Table{
		Columns:           columns,
		Rows:              [][]any{},
		Dictionaries:      map[string][]string{},
		dictionaryIndexes: map[dictionaryKey]int{},
	}
}

// addRow appends a row, which must have one cell for each column.
func (t *Table) addRow(cells ...any) {
	for i, cell := range cells {
		if value, ok := cell.(internedString); ok {
			cells[i] = t.internValue(t.Columns[i], value)
		}
	}
	t.Rows = append(t.Rows, cells)
}

// internValue returns the index of value in the dictionary of column, to which it adds value if necessary.
func (t *Table) internValue(column string, value internedString) int {
	key := dictionaryKey{column: column, value: value}
	index, exists := t.dictionaryIndexes[key]
	if !exists {
		index = len(t.Dictionaries[column])
		t.dictionaryIndexes[key] = index
		t.Dictionaries[column] = append(t.Dictionaries[column], string(value))
	}
	return index
}
