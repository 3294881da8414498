// Package iampolicy holds the shape of an IAM policy.
package iampolicy

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// Effect says whether a statement allows or denies.
type Effect string

// The effects.
const (
	Allow Effect = "Allow"
	Deny  Effect = "Deny"
)

// Document is a policy.
type Document struct {
	Version   string      `json:"Version" yaml:"Version"`
	Statement []Statement `json:"Statement" yaml:"Statement"`
}

// New returns a policy in the current language version.
func New(statements ...Statement) Document {
	return Document{Version: "2012-10-17", Statement: statements}
}

// Statement is one statement of a policy.
type Statement struct {
	Sid          string                       `json:"Sid,omitempty" yaml:"Sid,omitempty"`
	Effect       Effect                       `json:"Effect" yaml:"Effect"`
	Principal    map[string]Values            `json:"Principal,omitempty" yaml:"Principal,omitempty"`
	NotPrincipal map[string]Values            `json:"NotPrincipal,omitempty" yaml:"NotPrincipal,omitempty"`
	Action       Values                       `json:"Action,omitempty" yaml:"Action,omitempty"`
	NotAction    Values                       `json:"NotAction,omitempty" yaml:"NotAction,omitempty"`
	Resource     Values                       `json:"Resource,omitempty" yaml:"Resource,omitempty"`
	NotResource  Values                       `json:"NotResource,omitempty" yaml:"NotResource,omitempty"`
	Condition    map[string]map[string]Values `json:"Condition,omitempty" yaml:"Condition,omitempty"`
}

// Values is a list, which IAM also lets people write as a single value.
type Values []string

// UnmarshalYAML reads either form.
func (v *Values) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*v = Values{node.Value}
		return nil
	}
	return node.Decode((*[]string)(v))
}

// UnmarshalJSON reads either form.
func (v *Values) UnmarshalJSON(data []byte) error {
	var single string
	if json.Unmarshal(data, &single) == nil {
		*v = Values{single}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(v))
}
