package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

type reader struct {
	Result
	errs []error
	// aliased is how much aliases have added so far.
	aliased int
}

// chunk is the text of one document.
type chunk struct {
	Position
	text  []byte
	found bool
	// root may be nil. Lines are then counted from the start of the document.
	root *yaml.Node
}

var (
	bom = []byte("\ufeff")
	// A file that was made by joining others may have a mark before any document.
	separator = regexp.MustCompile(`^\x{feff}?(---|\.\.\.)(\s|$)`)
	lineOf    = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)
)

func (r *reader) readFile(s source) {
	data := s.data
	// That is what a redirection in Windows PowerShell writes.
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data) // It replaces what it cannot read.
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	current, start, offset, number := Position{s.name, 1}, 0, 0, 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) {
			r.errs = append(r.errs, Position{s.name, number}.errorf("this is not UTF-8. Save the file in that encoding"))
			return
		}
		if end := separatorEnd(line); end > 0 {
			r.readChunk(chunk{Position: current, text: data[start:offset], found: s.found})
			current.Line, start = number, offset+end
		}
		offset += len(line)
	}
	r.readChunk(chunk{Position: current, text: data[start:], found: s.found})
}

func separatorEnd(line []byte) int {
	if first := bytes.TrimPrefix(line, bom); len(first) < 3 || first[0] != '-' && first[0] != '.' {
		return 0
	}
	if match := separator.FindSubmatchIndex(line); match != nil {
		return match[3]
	}
	return 0
}

func (r *reader) readChunk(c chunk) {
	if rest, cut := bytes.CutPrefix(c.text, []byte("\n\ufeff")); cut {
		c.text, c.Line = rest, c.Line+1
	}
	c.text = bytes.TrimPrefix(c.text, bom)
	switch trimmed := bytes.TrimSpace(c.text); {
	case len(r.errs) >= maxErrors || len(trimmed) == 0 || bytes.HasPrefix(trimmed, []byte("%YAML")):
	case len(trimmed) > maxDocument:
		r.errs = append(r.errs, c.errorf("this document is larger than %d MiB. Split it with ---", maxDocument>>20))
	case (trimmed[0] == '{' || trimmed[0] == '[') && r.readJSON(c):
	default:
		r.readYAML(c)
	}
}

// readJSON reads values that follow one another, as jq prints them. It returns false for what is not JSON.
func (r *reader) readJSON(c chunk) bool {
	var values []chunk
	line, counted := c.Line, 0
	for decoder := json.NewDecoder(bytes.NewReader(c.text)); len(bytes.TrimSpace(c.text[decoder.InputOffset():])) > 0; {
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return false
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(c.text[counted:start], []byte("\n")), start
		values = append(values, chunk{Position: Position{c.File, line}, text: value, found: c.found})
	}
	for _, value := range values {
		if root := new(yaml.Node); yaml.Unmarshal(value.text, root) == nil {
			value.root = root
		}
		r.readValue(value, value.text)
	}
	return true
}

func (r *reader) readYAML(c chunk) {
	c.root = new(yaml.Node)
	err := yaml.Unmarshal(c.text, c.root)
	var text []byte
	if err == nil {
		if !r.weigh(c) {
			return
		}
		// This parser reads yes, no and octal numbers as kubectl does.
		text, err = kubeyaml.YAMLToJSON(c.text)
	}
	if err == nil {
		r.readValue(c, text)
		return
	}
	match := lineOf.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // Zero stands for none.
	cause := strings.TrimPrefix(err.Error(), match[0])
	// Inside braces, a variable breaks the syntax.
	for i, text := range strings.Split(string(c.text), "\n") {
		if name := variable.FindString(text); name != "" && (i+1 == line || i == line) {
			line, cause = i+1, unexpanded(name)
			break
		}
	}
	r.errs = append(r.errs, Position{c.File, c.Line + max(line, 1) - 1}.errorf("%s", cause))
}

// weigh refuses a document whose aliases would blow it up, without expanding them.
func (r *reader) weigh(c chunk) bool {
	sizes := map[*yaml.Node]int{}
	var size func(node *yaml.Node) int
	size = func(node *yaml.Node) int {
		if node.Kind == yaml.AliasNode {
			// An anchor that has no size yet contains its own alias.
			weight, known := sizes[node.Alias]
			if !known {
				weight = maxAliased + 1
			}
			r.aliased = min(r.aliased+weight, maxAliased+1)
			return weight
		}
		total := len(node.Value) + 8
		for _, child := range node.Content {
			total = min(total+size(child), MaxInput)
		}
		if node.Anchor != "" {
			sizes[node] = total
		}
		return total
	}
	before := r.aliased
	if size(c.root); r.aliased > maxAliased && before <= maxAliased {
		r.errs = append(r.errs, c.errorf("YAML aliases expand to more than %d MiB. Write the objects out", maxAliased>>20))
	}
	return r.aliased <= maxAliased
}

func (r *reader) readValue(c chunk, text []byte) {
	var value any
	if err := utiljson.Unmarshal(text, &value); err != nil {
		r.errs = append(r.errs, c.errorf("%w", err))
		return
	}
	if c.root != nil && len(c.root.Content) > 0 {
		c.root = c.root.Content[0]
	}
	r.readObjects(c, value)
}
