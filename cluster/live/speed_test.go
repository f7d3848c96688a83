package live

import "testing"

func TestParseSpeed(t *testing.T) {
	for text, expected := range map[string]Speed{"Auto": AutoSpeed, "2.5": 2.5, "0.001": MinSpeed} {
		actual, err := ParseSpeed(text)
		if actual != expected || err != nil {
			t.Errorf("ParseSpeed(%q) = %v, %v; expected %v", text, actual, err, expected)
		}
	}
	for _, text := range []string{"0", "-1", "NaN", "inf", "fast", ""} {
		actual, err := ParseSpeed(text)
		if actual != 0 || err == nil {
			t.Errorf("ParseSpeed(%q) = %v, %v; expected an error", text, actual, err)
		}
	}
}
