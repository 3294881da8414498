// Conditions prints docs/conditions.md from the comments of the API packages. Run it in the checkout's root.
package main

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"strings"
)

var sources = []string{"api/v1beta2", "api/controlplane/v1beta2", "exp/api/v1beta2", "api/bootstrap/v1beta2"}

//go:embed introduction.txt
var introduction string

func main() {
	var conditions, reasons strings.Builder
	for _, dir := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), dir+"/conditions.go", nil, parser.ParseComments)
		if err != nil {
			log.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if group := declaration.(*ast.GenDecl); strings.HasPrefix(group.Doc.Text(), "Reasons") {
				reasons.WriteString(section(group))
			} else {
				conditions.WriteString(section(group))
			}
		}
	}
	fmt.Print(introduction, conditions.String(), reasons.String())
}

func section(group *ast.GenDecl) string {
	text := fmt.Sprintf("\n## %s\n\n| Name | It |\n|---|---|\n", strings.TrimRight(group.Doc.Text(), ".\n"))
	for _, spec := range group.Specs {
		constant := spec.(*ast.ValueSpec)
		words := strings.Fields(constant.Doc.Text())
		if len(words) < 2 || words[0] != constant.Names[0].Name {
			log.Fatalf("%s needs a comment that starts with its name", constant.Names[0].Name)
		}
		text += fmt.Sprintf("| `%s` | %s |\n", strings.Trim(constant.Values[0].(*ast.BasicLit).Value, `"`), strings.Join(words[1:], " "))
	}
	return text
}
