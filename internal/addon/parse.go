package addon

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

var lineNumber = regexp.MustCompile(`\bline \d+`)

// parse reads what kubectl does: YAML documents or JSON values, each an object or a list of them.
func parse(text []byte, secret bool) (objects []*unstructured.Unstructured, _ error) {
	documents, err := jsonValues(text)
	if err != nil {
		documents, err = yamlValues(text)
	}
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "error converting YAML to JSON: yaml: ")
		if secret {
			cause = cmp.Or(lineNumber.FindString(cause), "the parser's words could quote the Secret")
		}
		return nil, fmt.Errorf("document %d is not YAML: %.200s", len(documents)+1, cause)
	}
	for i, document := range documents {
		found, err := flatten(document)
		if err != nil {
			return nil, fmt.Errorf("document %d %w", i+1, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// jsonValues reads JSON as such: a YAML parser refuses some of its escapes, and stops after one value.
func jsonValues(text []byte) ([]any, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return readAll(func(value *any) error {
		if err := decoder.Decode(value); err != nil {
			return err
		}
		return utiljson.ConvertInterfaceNumbers(value, 0)
	})
}

func yamlValues(text []byte) ([]any, error) {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	return readAll(func(value *any) error {
		document, err := reader.Read()
		if err != nil {
			return err
		}
		return utilyaml.Unmarshal(document, value)
	})
}

// readAll returns the values before the first error.
func readAll(next func(*any) error) (values []any, _ error) {
	for {
		var value any
		if err := next(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return values, err
		}
		values = append(values, value)
	}
}

// flatten returns the objects in a value.
func flatten(value any) (objects []*unstructured.Unstructured, _ error) {
	switch value := value.(type) {
	case nil:
		return nil, nil
	case []any:
		for i, item := range value {
			found, err := flatten(item)
			if err != nil {
				return nil, fmt.Errorf("has an item %d that %w", i+1, err)
			}
			objects = append(objects, found...)
		}
		return objects, nil
	case map[string]any:
		object := &unstructured.Unstructured{Object: value}
		switch items, hasItems := value["items"]; {
		case hasItems && strings.HasSuffix(object.GetKind(), "List"):
			return flatten(items)
		case object.GetAPIVersion() == "":
			return nil, errors.New("has no apiVersion")
		case object.GetKind() == "":
			return nil, errors.New("has no kind")
		case object.GroupVersionKind().Empty():
			return nil, errors.New("has an apiVersion with more than one slash")
		case object.GetName() == "":
			return nil, errors.New("has no metadata.name, or one that is not text")
		}
		return append(objects, object), nil
	}
	return nil, errors.New("is not a Kubernetes object")
}
