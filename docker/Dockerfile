FROM python:3.11-slim AS build
COPY . /source
# As constraints, the lock file pins what riskboard needs to run and installs no development tool.
RUN python -m venv /opt/riskboard \
    && /opt/riskboard/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home riskboard \
    && install -d -o riskboard -g riskboard -m 700 /data \
    && install -d -o riskboard -g riskboard -m 755 /secrets
COPY --from=build /opt/riskboard /opt/riskboard
COPY --chmod=755 docker/make-secrets /usr/local/bin/
# Numba compiles for the processor at hand, so its cache is filled at the first start and kept with the data.
ENV PATH=/opt/riskboard/bin:$PATH RISKBOARD_DATA=/data NUMBA_CACHE_DIR=/data/numba PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["riskboard", "web", "--host", "0.0.0.0", "--port", "8000"]
