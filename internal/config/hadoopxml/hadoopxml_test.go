package hadoopxml

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

const siteXML = `<?xml version="1.0" encoding="ISO-8859-1"?>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
<property><name> base </name><value>4</value><final>true</final></property>
<property><name>base</name><value>5</value></property>
<property><name>duplicate</name><value>1</value></property>
<property><name>duplicate</name><value>2</value></property>
<property><name>duplicate</name><value/></property>
<property name="derived" value="${base}0 ${env.HOME:-none} ${unknown}"/>
<property><name>loop</name><value>a${loop}</value></property>
<property><name>ambari</name><value>caf` + "\xe9" + `</value>` +
	`<value-attributes><entries><entry><value>no</value></entry></entries></value-attributes></property>
<xi:include href="more/part.xml"/>
<xi:include href="missing.xml"><xi:fallback><property name="fallback" value=" admins"/></xi:fallback></xi:include>
</configuration>`

func loadSiteProperties(t *testing.T) *Properties {
	t.Helper()
	files := source.NewInMemoryFileSet(map[string]string{
		"conf/site.xml": siteXML,
		"conf/more/part.xml": "<configuration>\r\n" +
			"<property><name>included</name><value><![CDATA[a<b]]></value></property></configuration>",
	})
	properties := &Properties{}
	if err := properties.LoadFile(files, "conf/site.xml"); err != nil {
		t.Fatal(err)
	}
	return properties
}

func TestLoadFileMatchesHadoopSemantics(t *testing.T) {
	properties := loadSiteProperties(t)
	var actual []string
	for property := range properties.All() {
		actual = append(actual, fmt.Sprintf("%d %s=%s", property.Position.Line, property.Key, property.RawValue))
	}
	expected := []string{
		"3 base=4",
		"6 duplicate=2",
		"8 derived=40 none ${unknown}",
		"9 loop=a${loop}",
		"10 ambari=café",
		"2 included=a<b",
		"12 fallback= admins",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("expected %q\nactual   %q", expected, actual)
	}
	warnings := fmt.Sprint(properties.Warnings)
	if len(properties.Warnings) != 2 ||
		!strings.Contains(warnings, "base is final") || !strings.Contains(warnings, "duplicate is set twice") {
		t.Errorf("expected one warning for the final key and one for the duplicate key, actual %s", warnings)
	}
}

func TestGetMarksReferencedVariablesAsRead(t *testing.T) {
	properties := loadSiteProperties(t)
	properties.Get("derived")
	if unread := properties.UnreadProperties(); len(unread) != 5 || unread[0].Key != "duplicate" {
		t.Errorf("expected all properties except base and derived to be unread, actual %v", unread)
	}
}

func TestLoadFileRejectsInvalidInput(t *testing.T) {
	for text, expected := range map[string]string{
		"":                         "contains no XML element",
		"a: b":                     "f.xml:1: not XML",
		"<allocations/>":           "not a Hadoop configuration",
		"<a/>\n<b/>":               "f.xml:2: invalid XML: <b> follows",
		strings.Repeat("<a>", 300): "nested more than 200",

		"<configuration>\n<property>\n</configuration>":                            "f.xml:3: invalid XML",
		`<!DOCTYPE c [<!ENTITY e "x">]><configuration>&e;</configuration>`:         "does not expand entities",
		`<configuration><include href="http://example.invalid/"/></configuration>`: "only local files",
		`<configuration><include href="./f.xml"/></configuration>`:                 "includes itself",
		"<configuration>\n<include href='missing.xml'/></configuration>":           "f.xml:2: cannot read missing.xml",
	} {
		err := (&Properties{}).LoadFile(source.NewInMemoryFileSet(map[string]string{"f.xml": text}), "f.xml")
		if !source.IsInputError(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.60q: expected an input error containing %q, actual %v", text, expected, err)
		}
	}
}

// parseKeyValuePairs returns the root element of text and its properties as "key=value". root is nil if text is not
// a valid configuration.
func parseKeyValuePairs(text string) (root *Element, pairs []string) {
	root, err := ParseText("f.xml", []byte(text))
	if err != nil {
		return nil, nil
	}
	properties := &Properties{}
	if err := properties.AddConfiguration(root); err != nil {
		return nil, nil
	}
	for property := range properties.All() {
		pairs = append(pairs, property.Key+"="+property.Value)
	}
	return root, pairs
}

// FuzzFormat checks that formatting a configuration and parsing the result preserves its properties.
func FuzzFormat(f *testing.F) {
	f.Add(strings.Replace(siteXML, `more/part.xml"/>`, `missing"><fallback/></xi:include>`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		root, expected := parseKeyValuePairs(text)
		if root == nil {
			return
		}
		reparsedRoot, actual := parseKeyValuePairs(FormatElement(root))
		if reparsedRoot != nil && !slices.Equal(actual, expected) {
			t.Errorf("expected %q, actual %q", expected, actual)
		}
	})
}
