package front

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/iampolicy"
)

// request is one question to IAM. A call asks one for each resource that it names or makes.
type request struct {
	action, resource string
	context          map[string]string
	// missing is true of a resource that does not exist.
	missing bool
}

// authorize denies whatever the caller's policies do not allow.
func (f *Front) authorize(c *call, next handler) *reply {
	policies := c.principal.policies
	if role := c.principal.role; role != "" && c.principal.caller != Admin {
		policies = append(slices.Clone(policies), *cmp.Or(f.roles[role].Policy, &f.options.ControllerPolicy))
	}
	if len(policies) == 0 || c.is(stsService, "GetCallerIdentity") || f.grantedByBucket(c) {
		return next(c)
	}
	for _, r := range requestsOf(c) {
		if slices.ContainsFunc(policies, func(policy iampolicy.Document) bool { return !allows(policy, r) }) {
			return c.deny(r)
		}
	}
	return next(c)
}

func (c *call) deny(r request) *reply {
	return c.refuse(c.byProtocol("UnauthorizedOperation", "AccessDenied", "AccessDeniedException"),
		"User: %s is not authorized to perform: %s on resource: %s", c.principal.arn, r.action, r.resource)
}

func allows(policy iampolicy.Document, r request) bool {
	allowed := false
	for _, s := range policy.Statement {
		if !covers(s.Action, s.NotAction, r.action) || !covers(s.Resource, s.NotResource, r.resource) || !r.missing && !holds(s.Condition, r.context) {
			continue
		}
		if s.Effect == iampolicy.Deny {
			return false
		}
		allowed = true
	}
	return allowed
}

func covers(patterns, exceptions []string, value string) bool {
	matches := func(pattern string) bool { return like(pattern, value) }
	if len(exceptions) > 0 {
		return !slices.ContainsFunc(exceptions, matches)
	}
	return slices.ContainsFunc(patterns, matches)
}

func like(pattern, value string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == value
	}
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	return regexp.MustCompile("^" + expression + "$").MatchString(value)
}

// holds knows the operators that the project's policies use. Any other fails, so that it gets noticed.
func holds(condition map[string]map[string]iampolicy.Values, context map[string]string) bool {
	for operator, keys := range condition {
		for key, values := range keys {
			value, present := context[key]
			met := map[string]bool{
				"Null":         slices.Contains(values, map[bool]string{true: "false", false: "true"}[present]),
				"StringEquals": present && slices.Contains(values, value),
				"StringLike":   present && covers(values, nil, value),
			}[operator]
			if !met {
				return false
			}
		}
	}
	return true
}
