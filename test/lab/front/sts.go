package front

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/drover/drover/pkg/iampolicy"
)

// Role is a role that a test has defined. Any other can be assumed by anyone.
type Role struct {
	// Trusts, if set, lists the ARNs of the users and roles that may assume it.
	Trusts     []string
	ExternalID string
	// Policy replaces the controllers' policy, in sessions that already exist too.
	Policy *iampolicy.Document
}

// DefineRole sets up a role, or changes it.
func (f *Front) DefineRole(arn string, role Role) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.roles[arn] = role
}

var sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)

func (f *Front) serveSTS(c *call, next handler) *reply {
	switch {
	case c.is(stsService, "GetCallerIdentity"):
		return queryReply(c, leaf("Account", c.account), leaf("Arn", c.principal.arn), leaf("UserId", c.keyID))
	case c.is(stsService, "AssumeRole"):
		return f.assumeRole(c)
	}
	return next(c)
}

func (f *Front) assumeRole(c *call) *reply {
	arn, name := c.form.Get("RoleArn"), c.form.Get("RoleSessionName")
	seconds, err := strconv.Atoi(cmp.Or(c.form.Get("DurationSeconds"), "3600"))
	role := f.roles[arn]
	trusted := len(role.Trusts) == 0 || slices.Contains(role.Trusts, cmp.Or(c.principal.role, c.principal.arn))
	switch {
	case err != nil || seconds < 900 || seconds > 43200 || !sessionName.MatchString(name) || accountOf(arn) == "":
		return c.refuse("ValidationError", "The role, the session's name or its duration is not valid.")
	case seconds > 3600 && c.principal.role != "":
		return c.refuse("ValidationError", "A chained role's session can last an hour at most.")
	case !trusted || role.ExternalID != "" && role.ExternalID != c.form.Get("ExternalId"):
		return c.deny(request{action: "sts:AssumeRole", resource: arn})
	}
	session := &principal{
		account: accountOf(arn), caller: c.principal.caller, role: arn, expires: time.Now().Add(time.Duration(seconds) * time.Second),
		arn: "arn:aws:sts::" + accountOf(arn) + ":assumed-role/" + path.Base(arn) + "/" + name,
	}
	if text := c.form.Get("Policy"); text != "" {
		var policy iampolicy.Document
		if err := json.Unmarshal([]byte(text), &policy); err != nil {
			return c.refuse("MalformedPolicyDocument", "%v", err)
		}
		session.policies = append(session.policies, policy)
	}
	id := "ASIA" + rand.Text()[:16]
	f.principals[id] = session
	return queryReply(c,
		element("Credentials", leaf("AccessKeyId", id), leaf("SecretAccessKey", SecretKey), leaf("SessionToken", "lab-session-token"),
			leaf("Expiration", session.expires.UTC().Format(time.RFC3339))),
		element("AssumedRoleUser", leaf("Arn", session.arn), leaf("AssumedRoleId", "AROALAB:"+name)),
	)
}
