package template

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// CloudFormation's own quotas (CloudFormation User Guide, "Understand CloudFormation quotas").
const (
	MaxBytes      = 1 << 20
	MaxResources  = 500
	maxParameters = 200
	maxOutputs    = 200
	maxValueBytes = 4096
)

const (
	// maxKeys keeps look-ups and suggestions quick. It is well over any quota on a section.
	maxKeys = 2000
	// maxDepth keeps runaway nesting from exhausting the stack. Real templates stay under 30.
	maxDepth = 100
	// maxItems bounds the list that Fn::Split makes, whose items take far more memory than their text.
	maxItems = 10_000
	// maxLookups bounds the distinct imports and dynamic references. CloudFormation allows far fewer of the latter.
	maxLookups = 2000
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// toText reads any encoding that editors and shells save files in. Printing a text with CRLF on Windows gives CRCRLF.
func toText(data []byte) ([]byte, error) {
	data, err := ToUTF8(data)
	if err != nil {
		return nil, err
	}
	data = []byte(lineEnds.Replace(string(data)))
	return data, checkCharacters(data)
}

// decodeText reads YAML or JSON.
func decodeText(data []byte, note func(string)) (*node, error) {
	// Like CloudFormation, take a leading brace as JSON: its escapes are not all valid YAML.
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) || json.Valid(data) {
		return decodeJSON(data)
	}
	root, err := decodeYAML(data, note)
	if err != nil || !root.is(object) && savedBody(root) == nil {
		return root, cmp.Or(pasteFault(data), err)
	}
	return root, nil
}

// pasteFaults are what copying from a web page or an editor leaves behind. YAML's own errors point elsewhere.
var pasteFaults = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile("(?m)^```"), "remove the Markdown code fence"},
	{regexp.MustCompile(`(?m)^ *\x{A0}|[:-]\x{A0}`), "a non-breaking space stands where YAML needs an ordinary one"},
	{regexp.MustCompile(`(?m)^ *[\x{2013}\x{2014}] `), "a typographic dash stands where a list needs a hyphen"},
	{regexp.MustCompile(`(?m)^ *(?:- |[\w:]+: )?[\x{201C}\x{2018}]`), "a curly quote stands where a straight one is needed"},
	{regexp.MustCompile(`\A\s*/[/*]`), "JSON has no comments, and YAML's start with #"},
}

func pasteFault(data []byte) error {
	for _, f := range pasteFaults {
		if match := f.pattern.FindIndex(data); match != nil {
			return fault(1+bytes.Count(data[:match[1]], []byte("\n")), "%s", f.cause)
		}
	}
	return nil
}

// ToUTF8 drops a byte order mark and converts UTF-16, which is what Windows PowerShell's redirection writes.
func ToUTF8(data []byte) ([]byte, error) {
	var from encoding.Encoding
	switch {
	case len(data) < 2:
		return data, nil
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
	}
	converted, err := from.NewDecoder().Bytes(data)
	if err != nil {
		return nil, fault(0, "the file is not valid UTF-16 (%v); save it as UTF-8", err)
	}
	return converted, nil
}

// checkCharacters names the line of a bad byte, which neither parser does.
func checkCharacters(data []byte) error {
	for line := 1; len(data) > 0; {
		r, size := utf8.DecodeRune(data)
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && size == 1:
			return fault(line, "byte 0x%02X is not valid UTF-8; save the file as UTF-8", data[0])
		case r < ' ' && r != '\t':
			return fault(line, "control character U+%04X is not allowed", r)
		}
		data = data[size:]
	}
	return nil
}

// keys finds a key that is given twice. A parser that let the last one win would drop a resource in silence.
type keys map[string]int

func (k keys) add(name string, line int) error {
	if first, ok := k[name]; ok {
		return fault(line, "duplicate key %q, first given on line %d", name, first)
	}
	if len(k) == maxKeys {
		return fault(line, "a mapping has more than %d keys", maxKeys)
	}
	k[name] = line
	return nil
}

func tooDeep(line int) error {
	return fault(line, "values are nested more than %d levels deep", maxDepth)
}
