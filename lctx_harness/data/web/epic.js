// The overview page, and the helpers that history/asv/publishing.py wires into asv's graph page.
'use strict';

$.lctx = {
    escape: text => $('<span>').text(text).html(),

    // Classes share their methods' names, so a thumbnail also needs its class.
    title(benchmark) {
        const [owner, method] = benchmark.name.split('.').slice(-2);
        return `<b>${$.lctx.escape(owner)}</b><br>${$.lctx.escape(benchmark.pretty_name || method)}`;
    },

    choose_y_scale(params) {
        $('#log-scale, #zoom-y-axis').removeClass('active');
        const is_time = $.asv.main_json.benchmarks[params.benchmark].unit === 'seconds';
        if (is_time && !params['y-axis-scale']) params['y-axis-scale'] = ['log'];
    },

    // asv writes 10⁻³ where a reader thinks in milliseconds.
    label_times(options) {
        options.yaxis.axisLabel = '';
        options.yaxis.tickFormatter = seconds => {
            const [name, , size] = $.asv.time_units.slice(0, 5).findLast(
                unit => unit[2] <= seconds * 1.001) || $.asv.time_units[0];
            return `${Math.round(seconds / size)}&nbsp;${name}`;
        };
    },

    // As many labels as fit, counted from the right so that the newest is always there.
    thin(ticks, width) {
        const longest = Math.max(...ticks.map(tick => tick[1].length));
        const every = Math.ceil(ticks.length * (longest * 7 + 10) / width);
        return ticks.filter((_, i) => (ticks.length - 1 - i) % every === 0)
            .map(([x, label]) => [x, $.lctx.escape(label)]);
    },

    label_commits(options, graphs, may_pad) {
        const xs = [...new Set(graphs.flatMap(graph => graph.data.map(point => point[0])))];
        if (!xs.length) return;
        xs.sort((a, b) => a - b);
        const tags = new Map(Object.entries($.asv.main_json.tags).map(([tag, x]) => [x, tag]));
        const ticks = xs.map(x => [x, tags.get(x) || $.asv.get_commit_hash(x)]);
        options.xaxis.ticks = $.lctx.thin(ticks, $('#main-graph').width());
        options.xaxis.axisLabel = '';
        options.series.lines.lineWidth = 2;
        options.legend.position = 'ne';
        if (may_pad) {
            options.xaxis.min = xs[0] - 0.3;
            options.xaxis.max = xs[xs.length - 1] + 0.3;
        }
    },
};

$(function () {
    function draw() {
        const chart = $(this);
        const log = chart.data('log');
        const points = chart.data('values').map(
            (value, x) => [x, value !== null && log ? Math.log10(value) : value]);
        const ys = points.map(point => point[1]).filter(y => y !== null);
        const top = Math.max(...ys);
        const floor = log ? Math.min(...ys) - 0.3 : 0;
        const bars = points.map(([x, y]) => [x, y, floor]);
        const ticks = chart.data('labels').map((label, x) => [x, label]);
        $.plot(chart, [bars], {
            colors: ['#2f6fb0'],
            bars: {show: true, barWidth: 0.72, align: 'center', lineWidth: 0, fill: 0.9},
            grid: {borderWidth: {top: 0, right: 0, bottom: 1, left: 0}, borderColor: '#c9d1da'},
            xaxis: {
                ticks: $.lctx.thin(ticks, chart.width()), tickLength: 0,
                min: -0.5, max: points.length - 0.5,
            },
            yaxis: {show: false, min: floor, max: top > floor ? top : 1},
        });
    }

    const draw_all = () => $('#epic-display .chart:visible').each(draw);
    $(window).on('resize', draw_all);
    $.asv.register_page('', function () {
        $('#title').text('');
        $('#epic-display').show();
        draw_all();
    });
});
