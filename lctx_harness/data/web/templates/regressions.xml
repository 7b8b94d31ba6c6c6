<?xml version="1.0" encoding="utf-8"?>
{% macro moment(stop) %}{{ stop.date.strftime("%Y-%m-%dT%H:%M:%SZ") }}{% endmacro %}
<feed xmlns="http://www.w3.org/2005/Atom">
<id>urn:lctx-bench:{{ timeline.project | urlencode }}:regressions</id>
<title>What got worse in {{ timeline.project }}</title>
<author><name>lctx-bench</name></author>
<link href="index.html#/regressions"/>
<updated>{{ moment(timeline.stops[-1]) if timeline.stops else "1970-01-01T00:00:00Z" }}</updated>
{% for each in regressions.find(timeline) %}
<entry>
<id>urn:lctx-bench:{{ timeline.project | urlencode }}:{{ each.stop.commit.hash }}</id>
<title>{{ each.stop.label }}: {{ each.summary }}</title>
<link href="index.html{{ links.commit(each.stop.commit) }}"/>
<updated>{{ moment(each.stop) }}</updated>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><ul>
{% for line in each.lines %}
<li>{{ line }}</li>
{% endfor %}
</ul></div></content>
</entry>
{% endfor %}
</feed>
