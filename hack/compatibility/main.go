// Compatibility prints docs/compatibility.md. Its input is what the manager prints for --help.
package main

import (
	_ "embed"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/feature"
	"github.com/drover/drover/test/compatibility"
)

//go:embed introduction.txt
var introduction string

var flagLine = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+).*$`)

func main() {
	help, err := io.ReadAll(os.Stdin)
	flags := flagLine.FindAllStringSubmatch(string(help), -1)
	if err != nil || len(flags) == 0 {
		log.Fatal("the input is not the manager's help: ", err)
	}
	state := map[bool]string{false: "Acted on", true: "Accepted, and without effect"}
	fmt.Print(introduction, "\n## Flags\n\n| Flag | State |\n|---|---|\n")
	for _, flag := range flags {
		fmt.Printf("| `%s` | %s |\n", flag[1], state[strings.Contains(flag[0], "without effect")])
	}
	fmt.Print("\n## Feature gates\n\n| Gate | State |\n|---|---|\n")
	gates := feature.Defaults()
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		gates[gate] = true
		fmt.Printf("| `%s` | %s |\n", gate, state[slices.Contains(gates.Idle(), gate)])
	}
	kind := ""
	for _, field := range compatibility.Fields() {
		if field.Kind != kind {
			kind = field.Kind
			fmt.Printf("\n## %s\n\n| Field | State |\n|---|---|\n", kind)
		}
		text := state[false]
		if refusal, refused := field.Refusal(); refused {
			text = "Refused: " + refusal.Why
		}
		fmt.Printf("| `%s` | %s |\n", strings.TrimPrefix(field.Path, "spec."), text)
	}
}
