package front

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// forward hands a call to moto.
func (f *Front) forward(c *call) *reply {
	body := c.body
	if c.form != nil {
		body = []byte(c.form.Encode())
	}
	// A call that has reached AWS is carried out even if its caller goes away.
	request, err := http.NewRequest(c.request.Method, f.options.MotoURL+c.request.URL.RequestURI(), bytes.NewReader(body)) //nolint:noctx // See above.
	if err != nil {
		return c.refuse("InternalFailure", "lab: %v", err)
	}
	request.Header = c.request.Header.Clone()
	request.Header.Del("Accept-Encoding")
	request.Header.Set("X-Moto-Account-Id", c.account)
	response, err := motoClient.Do(request)
	if err != nil {
		return c.refuse("InternalFailure", "lab: %v", err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err != nil {
		return c.refuse("InternalFailure", "lab: %v", err)
	}
	return &reply{status: response.StatusCode, header: response.Header, body: body}
}

// motoClient ignores any proxy in the environment.
var motoClient = &http.Client{Transport: &http.Transport{}}

var apiVersions = map[string]string{
	ec2Service: "2016-11-15", classicService: classicVersion, elbv2Service: elbv2Version, iamService: "2010-05-08", stackService: "2010-05-15",
}

// ask makes a call of the front's own, straight to moto. The parameters are pairs of name and value.
func (r *region) ask(service, action string, parameters ...string) *node {
	form := url.Values{"Action": {action}, "Version": {apiVersions[service]}}
	for i := 0; i+1 < len(parameters); i += 2 {
		form.Set(parameters[i], parameters[i+1])
	}
	c := &call{place: r.place, service: service, form: form}
	c.request = &http.Request{Method: http.MethodPost, URL: &url.URL{Path: "/"}, Header: http.Header{
		"Content-Type":  {"application/x-www-form-urlencoded"},
		"Authorization": {"AWS4-HMAC-SHA256 Credential=front/20260101/" + r.region + "/" + c.iamPrefix() + "/aws4_request, SignedHeaders=host, Signature=0"},
	}}
	if answer := r.front.forward(c); answer.ok() {
		return answer.xml()
	}
	return nil
}

// describe lists EC2 resources by one filter, or by none.
func (r *region) describe(action, set string, filter ...string) []*node {
	if len(filter) == 2 {
		filter = []string{"Filter.1.Name", filter[0], "Filter.1.Value.1", filter[1]}
	}
	return r.ask(ec2Service, action, filter...).at(set).items()
}

// tag adds tags to an EC2 resource.
func (r *region) tag(id string, set map[string]string) {
	parameters := []string{"ResourceId.1", id}
	for key, value := range set {
		prefix := fmt.Sprintf("Tag.%d.", len(parameters)/4+1)
		parameters = append(parameters, prefix+"Key", key, prefix+"Value", value)
	}
	r.ask(ec2Service, "CreateTags", parameters...)
}
