package scenario

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func validateAgainstSchema(schema *jsonschema.Schema, text []byte) error {
	var document any
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	return schema.Validate(document)
}

func TestSchemaAgreesWithLoader(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	schemaJSON := testutil.Must(jsonschema.UnmarshalJSON(bytes.NewReader(GenerateJSONSchema())))
	if err := compiler.AddResource(SchemaFileName, schemaJSON); err != nil {
		t.Fatal(err)
	}
	schema := testutil.Must(compiler.Compile(SchemaFileName))

	validTexts := [][]byte{
		starterTemplate,
		[]byte(randomScenario),
		testutil.Must(txtar.ParseFile("testdata/full.txtar")).Files[0].Data,
		testutil.Must(loadFullScenario(t).BuildStandaloneDocument().EncodeYAML()),
	}
	for _, path := range testutil.GlobFiles(t, filepath.Join(testutil.FindModuleRoot(t), "examples", "*.yaml")) {
		validTexts = append(validTexts, testutil.Must(os.ReadFile(path)))
	}
	for _, text := range validTexts {
		if err := validateAgainstSchema(schema, text); err != nil {
			t.Error(err)
		}
	}
	for _, invalidField := range []string{"stage: []", "at: 30", "am: {memory: lots}", "on_preempt: save"} {
		if err := validateAgainstSchema(schema, []byte(minimalScenario+"    "+invalidField)); err == nil {
			t.Errorf("the schema accepts the invalid field %q", invalidField)
		}
	}
}

// visitYAMLFields calls visit for each YAML field of valueType and of the structs below it.
func visitYAMLFields(valueType reflect.Type, visit func(structType reflect.Type, field yamlField)) {
	if alternatives, isVariable := reflect.New(valueType).Interface().(variable); isVariable {
		_, random := alternatives.listAlternatives()
		valueType = random.Type()
	}
	if valueType.Kind() == reflect.Slice || valueType.Kind() == reflect.Pointer {
		valueType = valueType.Elem()
	}
	if valueType.Kind() != reflect.Struct {
		return
	}
	for _, field := range listYAMLFields(valueType) {
		visit(valueType, field)
		visitYAMLFields(field.valueType, visit)
	}
}

func TestSchemaDescribesEveryField(t *testing.T) {
	generator := newSchemaGenerator()
	visitYAMLFields(reflect.TypeFor[Document](), func(structType reflect.Type, field yamlField) {
		if generator.findDescription(structType, field) == "" {
			t.Errorf("descriptions.yaml does not describe the field %s of %s", field.name, structType.Name())
		}
	})
}

func TestDocsMentionEveryField(t *testing.T) {
	page := string(testutil.Must(os.ReadFile(filepath.Join(testutil.FindModuleRoot(t), "docs", "scenarios.md"))))
	visitYAMLFields(reflect.TypeFor[Document](), func(structType reflect.Type, field yamlField) {
		if !strings.Contains(page, field.name+"`") {
			t.Errorf("docs/scenarios.md does not describe the field %s of %s", field.name, structType.Name())
		}
	})
}
