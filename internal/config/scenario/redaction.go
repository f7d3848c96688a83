package scenario

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/conffile"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	propertyPathPrefix   = "hadoop.set."
	inlineFilePathPrefix = "hadoop.files."
)

var (
	// containerPathPattern matches the paths of the mappings and lists that can contain a Hadoop property.
	containerPathPattern = regexp.MustCompile(`^(|hadoop(\.set|\.files)?|faults(\.[^.]+(\.set)?)?)\.?$`)
	// faultSetPathPattern matches the part of a path that precedes a key of a fault's set field.
	faultSetPathPattern = regexp.MustCompile(`^faults\.[^.]+\.set\.`)
)

// redactor removes from a scenario's input the values that yarnlab does not read, before that input is stored or sent
// to another process. In its methods, path is the dotted path of a value, as in --set.
type redactor struct{ allowList source.AllowList }

func (s *Scenario) newRedactor() redactor {
	allowList := &hadoop.AllowList{}
	s.addReadKeys(allowList)
	return redactor{allowList: allowList}
}

func (s *Scenario) addReadKeys(allowList *hadoop.AllowList) {
	for _, period := range s.periods {
		allowList.AddProperties(period.settings.Properties)
	}
}

// RedactInputs returns the input files and the request of s, without the values that yarnlab does not read.
func (s *Scenario) RedactInputs() (*source.FileSet, Request) {
	inputRedactor := s.newRedactor()
	return s.inputs.files.RedactFiles(inputRedactor.allowList), inputRedactor.redactRequest(s.Request)
}

// RedactInputs returns copies of files and requests without the values that yarnlab does not read. Each copy of
// a request loads the same plan from the copy of files. A request need not be valid.
func RedactInputs(files *source.FileSet, requests ...Request) (*source.FileSet, []Request) {
	allowList := &hadoop.AllowList{}
	inputs := &inputCache{files: files}
	for _, request := range requests {
		base := request
		base.Set = nil
		loadDocument := func() (*Document, error) { return base.loadDocument(files) }
		document, err := loadCached(inputs, loadDocument, "document", base)
		if err != nil {
			continue
		}
		b := &builder{Scenario: Scenario{Request: request, inputs: inputs, baseDocument: document}}
		// The steps stop at the first error, which the receiver of the request reports.
		_ = runSteps(b.applyOverrides, b.initializePlan, b.loadHadoopSettings, b.addQueueRefreshes)
		b.addReadKeys(allowList)
	}
	redactedRequests := make([]Request, len(requests))
	for i, request := range requests {
		redactedRequests[i] = redactor{allowList: allowList}.redactRequest(request)
	}
	return files.RedactFiles(allowList), redactedRequests
}

func (r redactor) redactRequest(request Request) Request {
	request.Set = slices.Clone(request.Set)
	for i, flagValue := range request.Set {
		if change, err := parseOverride(flagValue); err == nil {
			request.Set[i] = change.key + "=" + r.redactOverrideValue(change)
		}
	}
	return request
}

// redactOverrideValue returns the YAML text of the redacted value of change.
func (r redactor) redactOverrideValue(change override) string {
	isContainer := containerPathPattern.MatchString(change.key)
	node := change.parseValue(!isContainer)
	redacted := r.redactNode(change.key, node)
	if redacted == node && !isContainer {
		return change.value
	}
	return strings.TrimSpace(formatYAMLPreservingLines(redacted))
}

// redactDocument returns a shallow copy of document with redacted properties and inline files.
func (r redactor) redactDocument(document *Document) *Document {
	redacted := *document
	redacted.Hadoop.Set = redactEntries(r, propertyPathPrefix, document.Hadoop.Set)
	redacted.Hadoop.Files = redactEntries(r, inlineFilePathPrefix, document.Hadoop.Files)
	redacted.Faults = slices.Clone(document.Faults)
	for i, fault := range document.Faults {
		redacted.Faults[i].Set = redactEntries(r, "", fault.Set)
	}
	return &redacted
}

func redactEntries[V ~string](r redactor, pathPrefix string, entries OrderedMap[V]) OrderedMap[V] {
	redacted := slices.Clone(entries)
	for i, entry := range entries {
		redacted[i].Value = V(r.redactText(pathPrefix+entry.Key, string(entry.Value)))
	}
	return redacted
}

// redactText returns the value to store for the scalar text.
func (r redactor) redactText(path, text string) string {
	path = faultSetPathPattern.ReplaceAllString(path, "")
	if name, isFile := strings.CutPrefix(path, inlineFilePathPrefix); isFile {
		file, err := conffile.ReadFile(newInlineFileSet(name, text), name)
		if err != nil {
			return source.RedactedValue // The file is unused, because an override replaces it.
		}
		return hadoopxml.FormatPreservingLines(hadoopxml.RedactElement(file.Root, r.allowList))
	}
	key, isProperty := strings.CutPrefix(path, propertyPathPrefix)
	if (isProperty || isHadoopPropertyKey(path)) && !r.allowList.AllowsProperty(key, text) {
		return source.RedactedValue
	}
	return text
}

// writeScenario writes the scenario file text to w, redacted and without comments.
func (r redactor) writeScenario(w io.Writer, text []byte) error {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil || len(document.Content) == 0 {
		return err
	}
	_, err := io.WriteString(w, formatYAMLPreservingLines(r.redactNode("", document.Content[0])))
	return err
}

// redactNode returns node, whose descendants it may replace, or a replacement for node.
func (r redactor) redactNode(path string, node *yaml.Node) *yaml.Node {
	target := resolveAlias(node)
	if isNullNode(target) {
		return node
	}
	if containerPathPattern.MatchString(path) {
		r.redactChildren(strings.TrimSuffix(path, "."), target, map[*yaml.Node]bool{})
		return node
	}
	// A list has no Value of its own, and is replaced as a whole.
	if text := r.redactText(path, target.Value); text != target.Value {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text, Line: node.Line}
	}
	return node
}

// redactChildren redacts the values in container. visited ends the recursion if an alias refers to its own ancestor.
func (r redactor) redactChildren(path string, container *yaml.Node, visited map[*yaml.Node]bool) {
	if visited[container] {
		return
	}
	visited[container] = true
	if container.Kind == yaml.SequenceNode { // The list of faults, or the mappings of a merge key.
		for _, element := range container.Content {
			r.redactChildren(path, resolveAlias(element), visited)
		}
		return
	}
	if path == "faults" {
		path = "faults.*"
	}
	for i := 0; i < len(container.Content); i += 2 {
		key := container.Content[i]
		value := container.Content[i+1]
		if key.Tag == "!!merge" {
			r.redactChildren(path, resolveAlias(value), visited)
		} else {
			container.Content[i+1] = r.redactNode(strings.TrimPrefix(path+"."+key.Value, "."), value)
		}
	}
}
