package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1" //nolint:staticcheck // People still keep manifests at this version.
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // The same.
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // The same.
	strictjson "sigs.k8s.io/json"

	"github.com/drover/drover/pkg/kinds"
)

var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := kinds.Scheme()
	more := runtime.NewSchemeBuilder(clusterv1beta1.AddToScheme, bootstrapv1beta1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1beta1.AddToScheme, controlplanev1.AddToScheme)
	utilruntime.Must(more.AddToScheme(s))
	return s
})

var (
	variable = regexp.MustCompile(`\$\{[A-Za-z_]\w*([-:=?+/#%^,][^}\n]*)?\}`)
	// freeText matches the fields that hold scripts, policies or templates, in which ${…} has a meaning of its own.
	freeText = regexp.MustCompile(`^(content|\w*Commands?|\w*CommandOverride|inlinePolicy|configuration|additionalConfig|annotations|patches|data|stringData|status)$`)
	ourKind  = regexp.MustCompile(`^(AWS|EKSConfig|Nodeadm)`)
)

func unexpanded(name string) string {
	return name + " has not been expanded. Pass the file through clusterctl generate yaml, or fill the value in"
}

// child returns the place of a field or an item. If that is not to be found, it is the nearest one.
func (c chunk) child(name string) (inner chunk, line int) {
	inner = c
	inner.root = nil
	if c.root == nil {
		return inner, 0
	}
	if i, err := strconv.Atoi(name); err == nil && c.root.Kind == yaml.SequenceNode && i >= 0 && i < len(c.root.Content) {
		inner.root = c.root.Content[i]
		return inner, inner.root.Line
	}
	for i := 0; c.root.Kind == yaml.MappingNode && i < len(c.root.Content); i += 2 {
		if key := c.root.Content[i]; key.Value == name {
			inner.root, line = c.root.Content[i+1], key.Line
		}
	}
	return inner, line
}

func (c chunk) at(path ...string) Position {
	line := 1
	if c.root != nil {
		line = max(c.root.Line, 1)
	}
	for _, name := range path {
		var found int
		if c, found = c.child(name); found != 0 {
			line = found
		}
	}
	return Position{c.File, c.Line + line - 1}
}

func (r *reader) readObjects(c chunk, value any) {
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	items, isList := value.([]any)
	switch {
	case value == nil:
	case isList:
		for i, item := range items {
			inner, _ := c.child(strconv.Itoa(i))
			r.readObjects(inner, item)
		}
	case (object.GetKind() == "" || object.GetAPIVersion() == "") && (!c.found || strings.Contains(object.GetAPIVersion(), "cluster.x-k8s.io")):
		r.errs = append(r.errs, c.at().errorf("this is not a Kubernetes object, which has an apiVersion and a kind"))
	case strings.HasSuffix(object.GetKind(), "List") && (object.IsList() || object.GetKind() == "List"):
		inner, _ := c.child("items")
		r.readObjects(inner, fields["items"])
	default:
		r.readObject(c, object)
	}
}

func (r *reader) readObject(c chunk, object *unstructured.Unstructured) {
	kind := object.GroupVersionKind()
	typed, unknown := scheme().New(kind)
	relevant := strings.HasSuffix(kind.Group, "cluster.x-k8s.io") || kind.Group == "" && (kind.Kind == "Secret" || kind.Kind == "Namespace")
	switch versions := scheme().VersionsForGroupKind(kind.GroupKind()); {
	case !relevant:
	case unknown != nil && len(versions) > 0:
		r.errs = append(r.errs, c.at("apiVersion").errorf("%s is not served at %s. Use %s", kind.Kind, kind.Version, versions[0]))
		return
	case unknown != nil && (ourKind.MatchString(kind.Kind) || kind.Group == "cluster.x-k8s.io"):
		r.errs = append(r.errs, c.at("kind").errorf("there is no kind %s in %s", kind.Kind, kind.Group))
		return
	}
	if !relevant || unknown != nil {
		r.Others++
		return
	}
	errs := c.variables(object.Object, nil)
	if len(errs) == 0 {
		errs = slices.Concat(c.twins(c.root), c.misfits(object, typed))
	}
	if len(errs) == 0 && object.GetName() == "" {
		errs = append(errs, c.at("metadata").errorf("this %s has no metadata.name", kind.Kind))
	}
	r.errs, r.Documents = append(r.errs, errs...), append(r.Documents, Document{c.at(), object})
}

func (c chunk) variables(value any, path []string) (errs []error) {
	switch value := value.(type) {
	case string:
		if name := variable.FindString(value); name != "" {
			return []error{c.at(path...).errorf("%s", unexpanded(name))}
		}
	case []any:
		for i := 0; i < len(value) && len(errs) < maxErrors; i++ {
			errs = append(errs, c.variables(value[i], append(path, strconv.Itoa(i)))...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			switch entries, _ := value[name].(map[string]any); {
			case len(errs) >= maxErrors:
			case !freeText.MatchString(name):
				errs = slices.Concat(errs, c.variables(name, append(path, name)), c.variables(value[name], append(path, name)))
			case name != "status":
				// A value that is nothing but a variable is no script.
				for _, key := range slices.Sorted(maps.Keys(entries)) {
					if text, _ := entries[key].(string); variable.FindString(text) == text && len(errs) < maxErrors {
						errs = append(errs, c.variables(text, append(path, name, key))...)
					}
				}
			}
		}
	}
	return errs
}

// twins finds the keys that a mapping has twice, of which one would be lost.
func (c chunk) twins(node *yaml.Node) (errs []error) {
	if node == nil {
		return nil
	}
	seen := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			if seen[child.Value] {
				errs = append(errs, Position{c.File, c.Line + child.Line - 1}.errorf("the key %q is there twice", child.Value))
			}
			seen[child.Value] = true
		}
		errs = append(errs, c.twins(child)...)
	}
	return errs
}

func pathOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

// misfits finds the fields that the kind does not have, and a value of the wrong type.
func (c chunk) misfits(object *unstructured.Unstructured, typed runtime.Object) (errs []error) {
	// Neither is applied, and sops adds the second to what it encrypts.
	delete(object.Object, "status")
	delete(object.Object, "sops")
	if object.GetKind() == "Secret" {
		return nil
	}
	text, err := json.Marshal(object.Object)
	var strict []error
	if err == nil {
		strict, err = strictjson.UnmarshalStrict(text, typed, strictjson.DisallowUnknownFields)
	}
	name := object.GetKind() + " " + object.GetName()
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return []error{c.at(pathOf(wrong.Field)...).errorf("in %s, %s cannot be a %s%s", name, wrong.Field, wrong.Value, map[string]string{"string": ". Put it in quotes"}[wrong.Type.Kind().String()])}
	} else if err != nil {
		return []error{c.at().errorf("in %s: %w", name, err)}
	}
	for _, problem := range strict {
		var path []string
		if field, ok := errors.AsType[strictjson.FieldError](problem); ok {
			path = pathOf(field.FieldPath())
		}
		errs = append(errs, fmt.Errorf("%s: %s has an %w", c.at(path...), name, problem))
	}
	return errs
}
